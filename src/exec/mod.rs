//! Running code and fetching pages.
