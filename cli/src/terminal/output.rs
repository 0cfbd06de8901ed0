//! Writes to standard output, and defines the formats that `-o` accepts.

use anyhow::Result;
use serde::Serialize;

/// Prints a line. It ignores a closed pipe, such as the one that `head` leaves.
macro_rules! say {
    ($($text:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stdout(), format_args!("{}\n", format_args!($($text)*)));
    }};
}
pub(crate) use say;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Json,
    Yaml,
}

pub fn yaml_stream(documents: &[impl Serialize]) -> Result<String> {
    let documents = documents.iter().map(serde_saphyr::to_string).collect::<Result<Vec<_>, _>>()?;
    Ok(documents.join("---\n").trim_end().into())
}
