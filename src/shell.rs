//! Splits a shell command line into its simple commands.
