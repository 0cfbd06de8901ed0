//! Runs the tofu program.
