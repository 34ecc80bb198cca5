//! Notes and written handoffs that assistants leave for each other.

mod limits;

pub use self::limits::Limits;
