//! Add-ons and their states.
