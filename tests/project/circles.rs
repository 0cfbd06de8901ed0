//! No files of a crate import each other in a circle.
//!
//! A file depends on the file that defines each item that it imports or names by a path. A re-export (`pub use`) is
//! followed to the definition, and is no dependency itself. Modules under `#[cfg(test)]` are left out. This reads syntax
//! only, so it doesn't see a call to a method whose `impl` block is in another file than its type.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::{Item, UseTree, Visibility};

/// The segments of a path. For a module they start below the crate's root.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    defines: BTreeSet<String>,
    /// The name that each `use` binds, and its path. A glob binds `*`.
    bindings: Vec<(String, Segments)>,
    /// The paths of its private imports.
    imports: Vec<Segments>,
    /// The paths anywhere else in its text, macros' arguments included.
    mentions: Vec<Segments>,
}

enum Definition {
    Module(Segments),
    ItemIn(Segments),
}

#[derive(Default)]
struct Crate {
    modules: BTreeMap<Segments, Module>,
}

impl Crate {
    fn read(root: &Path) -> Self {
        let mut this = Self::default();
        this.read_module(Vec::new(), root.into(), root.parent().unwrap());
        this
    }

    /// `folder` holds the files of the module's children.
    fn read_module(&mut self, path: Segments, file: PathBuf, folder: &Path) {
        let text = fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let mut module = Module { file, ..Module::default() };
        for item in syn::parse_file(&text).unwrap().items {
            match item {
                Item::Mod(child) if child.attrs.iter().any(is_cfg_test) => {}
                Item::Mod(child) if child.content.is_none() => {
                    let name = child.ident.to_string();
                    let (flat, inner) = (folder.join(format!("{name}.rs")), folder.join(&name));
                    let file = if flat.exists() { flat } else { inner.join("mod.rs") };
                    self.read_module([path.clone(), vec![name]].concat(), file, &inner);
                }
                Item::Use(import) => {
                    let bindings = flatten(&import.tree, Vec::new());
                    if matches!(import.vis, Visibility::Inherited) {
                        module.imports.extend(bindings.iter().map(|(_, path)| path.clone()));
                    }
                    module.bindings.extend(bindings);
                }
                other => {
                    module.defines.extend(defined_name(&other));
                    collect_paths(quote::ToTokens::to_token_stream(&other), &mut module.mentions);
                }
            }
        }
        self.modules.insert(path, module);
    }

    /// Returns `None` for a path into another crate. `depth` bounds the search through globs that include each other.
    fn resolve(&self, from: &Segments, path: &[String], depth: usize) -> Option<Definition> {
        let mut module = from.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" | "*" => {}
                name => match self.look_up(&module, name, depth.checked_sub(1)?)? {
                    Definition::Module(inner) => module = inner,
                    item @ Definition::ItemIn(_) => return Some(item),
                },
            }
        }
        Some(Definition::Module(module))
    }

    fn look_up(&self, at: &Segments, name: &str, depth: usize) -> Option<Definition> {
        let (module, child) = (&self.modules[at], [at.clone(), vec![name.into()]].concat());
        if self.modules.contains_key(&child) {
            return Some(Definition::Module(child));
        }
        if module.defines.contains(name) {
            return Some(Definition::ItemIn(at.clone()));
        }
        if let Some((_, path)) = module.bindings.iter().find(|(bound, _)| bound == name) {
            return self.resolve(at, path, depth);
        }
        // Only globs over this crate's modules are followed, and they lead only to what those define or re-export.
        let mut globs = module.bindings.iter().filter(|(bound, path)| bound == "*" && self.is_local(at, path));
        globs.find_map(|(_, path)| match self.resolve(at, path, depth)? {
            Definition::Module(inner) => self.look_up(&inner, name, depth.checked_sub(1)?),
            Definition::ItemIn(_) => None,
        })
    }

    fn is_local(&self, at: &Segments, path: &[String]) -> bool {
        ["crate", "super", "self"].contains(&path[0].as_str()) || self.modules.contains_key(&[at, &path[..1]].concat())
    }

    fn dependencies(&self, at: &Segments) -> BTreeSet<Segments> {
        const DEPTH: usize = 12;
        let module = &self.modules[at];
        let mut found = BTreeSet::new();
        for path in module.imports.iter().chain(&module.mentions) {
            match self.resolve(at, path, DEPTH) {
                Some(Definition::ItemIn(other)) if other != *at => drop(found.insert(other)),
                Some(Definition::Module(_)) if path.last().unwrap() == "*" => {
                    panic!("{}: `use {}` hides what it imports; name the items", module.file.display(), path.join("::"))
                }
                _ => {}
            }
        }
        found
    }

    /// The shortest circle through each file, unless an earlier circle has that file.
    fn circles(&self) -> Vec<Vec<&Path>> {
        let graph: BTreeMap<_, _> = self.modules.keys().map(|module| (module, self.dependencies(module))).collect();
        let (mut circles, mut reported) = (Vec::new(), BTreeSet::new());
        for start in self.modules.keys() {
            if reported.contains(start) {
                continue;
            }
            let (mut routes, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
            while let Some(route) = routes.pop_front() {
                let next = &graph[route.last().unwrap()];
                if next.contains(start) {
                    circles.push(route.iter().map(|module| &*self.modules[*module].file).collect());
                    reported.extend(route);
                    break;
                }
                let unseen = next.iter().filter(|module| seen.insert(*module));
                routes.extend(unseen.map(|module| [route.clone(), vec![module]].concat()));
            }
        }
        circles
    }
}

fn is_cfg_test(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("cfg") && attribute.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test")
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Mod(item) => &item.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => name,
        // A macro call such as `name! { TenantName, … }` is taken to define its first capitalized word.
        Item::Macro(call) => {
            let mut words = call.mac.tokens.clone().into_iter().map(|token| token.to_string());
            return words.find(|word| word.starts_with(char::is_uppercase));
        }
        _ => return None,
    };
    Some(name.to_string())
}

fn flatten(tree: &UseTree, prefix: Segments) -> Vec<(String, Segments)> {
    let with = |segment: String| [prefix.clone(), vec![segment]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, with(path.ident.to_string())),
        UseTree::Name(name) if name.ident == "self" => vec![(prefix.last().unwrap().clone(), prefix)],
        UseTree::Name(name) => vec![(name.ident.to_string(), with(name.ident.to_string()))],
        UseTree::Rename(name) => vec![(name.rename.to_string(), with(name.ident.to_string()))],
        UseTree::Glob(_) => vec![("*".into(), with("*".into()))],
        UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, prefix.clone())).collect(),
    }
}

/// Finds each run of two or more words that `::` joins.
fn collect_paths(tokens: TokenStream, found: &mut Vec<Segments>) {
    let (mut paths, mut colons) = (Vec::<Segments>::new(), 0);
    for token in tokens {
        match &token {
            TokenTree::Ident(word) => match paths.last_mut() {
                Some(path) if colons == 2 => path.push(word.to_string()),
                _ => paths.push(vec![word.to_string()]),
            },
            TokenTree::Group(group) => collect_paths(group.stream(), found),
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
        colons = if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') { colons + 1 } else { 0 };
    }
    found.extend(paths.into_iter().filter(|path| path.len() > 1));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folders = [workspace.into(), workspace.join("crates")].map(|parent: PathBuf| fs::read_dir(parent).unwrap());
    let folders = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let roots = folders.flat_map(|folder| ["src/lib.rs", "src/main.rs"].map(|root| folder.join(root)));
    let crates: Vec<_> = roots.filter(|root| root.exists()).map(|root| Crate::read(&root)).collect();
    assert!(!crates.is_empty());

    let circles: Vec<_> = crates.iter().flat_map(Crate::circles).collect();
    assert!(circles.is_empty(), "each of these files imports the next, and the last imports the first: {circles:#?}");
}

#[test]
fn a_circle_is_found_through_re_exports_and_paths() {
    let circles = |last: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("b")).unwrap();
        for (file, text) in [
            ("lib.rs", "mod a; mod b; pub use a::*; pub use b::B;"),
            ("a.rs", "use crate::B; name! { A }"),
            ("b/mod.rs", "mod c; pub struct B; fn call() { println!(\"{}\", c::run()) }"),
            ("b/c.rs", &format!("pub fn run() {{}} {last}")),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let found = Crate::read(&folder.path().join("lib.rs"));
        let name = |file: &&Path| file.strip_prefix(folder.path()).unwrap().display().to_string();
        found.circles().iter().map(|files| files.iter().map(name).collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    assert_eq!(circles("use crate::A;"), ["a.rs b/mod.rs b/c.rs"]);
    assert_eq!(circles("fn new() -> super::B {}"), ["b/mod.rs b/c.rs"]);
    assert_eq!(circles("#[cfg(test)] mod tests { use crate::A; }"), [""; 0]);
}
