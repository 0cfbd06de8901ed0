use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use console::style;
use domain::{Operation, TenantName, TenantSpec, document};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use super::client::{Refused, send};
use super::follow::Terms;
use super::{Ending, Terminal, is_attended, views};

const LARGEST_FILE: usize = 64 << 20;
const MOST_TENANTS: usize = 10_000;

#[derive(clap::Args)]
pub struct Apply {
    /// A file with one tenant, a list of them, or several YAML documents; `-` is standard input
    #[arg(short, long, value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    terms: Terms,
}

impl Apply {
    pub async fn run(&self, terminal: &Terminal) -> Result<Ending> {
        let documents = read(&self.file).with_context(|| format!("in {}", self.file.display()))?;
        let mut worst = Ending::Done;
        // What looks faulty goes to the API first, which knows all that is wrong with it.
        for (index, document) in documents.iter().enumerate().filter(|(_, document)| !looks_right(document)) {
            if let Err(error) = send::<Operation>(self.terms.on(terminal.request_for(document), true)).await {
                worst = report(document, index, error)?;
            }
        }
        if worst == Ending::Failed {
            bail!("nothing was applied");
        }
        let mut operations = Vec::new();
        for (index, document) in documents.iter().enumerate() {
            // What is destructive needs an approval anyway, so a pipeline isn't asked.
            match terminal.submit(terminal.request_for(document), &self.terms, is_attended()).await {
                Ok(operation) => operations.push(operation),
                Err(error) => worst = report(document, index, error)?,
            }
        }
        terminal.emit_operations(operations, documents.len() == 1).map(|ending| ending.max(worst))
    }
}

impl Terminal {
    /// Applies one tenant, and tells how that went.
    pub async fn apply_one(&self, document: &Value) {
        if let Err(error) = self.submit(self.request_for(document), &Terms::PLAIN, false).await {
            self.tell(style(error).red());
        }
    }

    fn request_for(&self, document: &Value) -> RequestBuilder {
        match name(document) {
            Some(name) => self.client.request(Method::PUT, &["tenants", &name]).json(document),
            None => self.client.request(Method::POST, &["tenants"]).json(document),
        }
    }
}

fn name(document: &Value) -> Option<TenantName> {
    document["name"].as_str()?.parse().ok()
}

fn looks_right(document: &Value) -> bool {
    TenantSpec::read(document.clone()).is_ok_and(|draft| draft.faults.is_empty())
}

/// A refusal of one tenant leaves the others to go on. Any other error stops them.
fn report(document: &Value, index: usize, error: anyhow::Error) -> Result<Ending> {
    let Some(Refused(problem)) = error.downcast_ref().filter(|Refused(problem)| problem.status != 401) else {
        return Err(error);
    };
    let which = name(document).map_or_else(|| format!("tenant {}", index + 1), |name| name.to_string());
    eprintln!("{}", style(format!("{which}: {}", views::problem(problem))).red().for_stderr());
    Ok(Ending::Failed)
}

fn read(file: &Path) -> Result<Vec<Value>> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut text = Vec::new();
    if source.take(LARGEST_FILE as u64 + 1).read_to_end(&mut text)? > LARGEST_FILE {
        bail!("the file is past the limit of 64 MiB");
    }
    let listed = |document| if let Value::Array(list) = document { list } else { vec![document] };
    let documents: Vec<_> = document::yaml(&text, LARGEST_FILE)?.into_iter().flat_map(listed).collect();
    if !(1..=MOST_TENANTS).contains(&documents.len()) {
        bail!("there are {} tenants; a file holds 1 to {MOST_TENANTS}", documents.len());
    }
    if documents.iter().any(|document| document["spec"].is_object()) {
        bail!("this has a `spec`, like what `tenantry get` prints; a file holds only what is inside that");
    }
    let mut names = BTreeSet::new();
    if let Some(twice) = documents.iter().filter_map(name).find_map(|name| names.replace(name)) {
        bail!("the tenant {twice} is there twice");
    }
    Ok(documents)
}
