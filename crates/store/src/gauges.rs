//! The figures that metrics report.
