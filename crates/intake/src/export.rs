//! A tenant in the forms that other tools keep.
