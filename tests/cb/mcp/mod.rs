//! The MCP server, apart from what its tools do.

mod offer;
mod protocol;
