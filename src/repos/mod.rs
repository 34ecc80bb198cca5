//! Context and contracts across repositories.
