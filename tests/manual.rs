//! The manual holds together: every page is compiled and listed, and its links lead somewhere.

use std::fs;
use std::path::Path;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    text.replace("\r\n", "\n")
}

/// The file names of the pages in `docs/`.
fn topics() -> Vec<String> {
    let entries = fs::read_dir(root().join("docs")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let topics: Vec<_> = names.filter(|name| name.ends_with(".md")).collect();
    assert!(!topics.is_empty());
    topics
}

/// Every page, from the root.
fn pages() -> Vec<String> {
    let top = ["README.md", "CHANGELOG.md"].map(String::from);
    topics().iter().map(|name| format!("docs/{name}")).chain(top).collect()
}

/// A page, split at its code fences.
#[derive(Default)]
struct Page {
    prose: Vec<String>,
    /// What follows each opening fence, and the code.
    blocks: Vec<(String, String)>,
}

impl Page {
    fn read(path: impl AsRef<Path>) -> Self {
        let (mut page, mut open) = (Self::default(), None);
        for line in read(path).lines() {
            match (line.trim_start().strip_prefix("```"), &mut open) {
                (Some(language), None) => open = Some((language.to_owned(), String::new())),
                (Some(_), Some(_)) => page.blocks.extend(open.take()),
                (None, Some((_, code))) => code.extend([line, "\n"]),
                (None, None) => page.prose.push(line.to_owned()),
            }
        }
        page
    }

    fn links(&self) -> Vec<&str> {
        let starts = self.prose.iter().flat_map(|line| line.split("](").skip(1));
        starts.filter_map(|rest| Some(rest.split_once(')')?.0)).collect()
    }

    fn has_anchor(&self, anchor: &str) -> bool {
        self.prose.iter().filter(|line| line.starts_with('#')).any(|heading| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words
                .chars()
                .filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter))
                .eq(anchor.chars())
        })
    }
}

#[test]
fn every_page_is_a_doctest() {
    let add_ons = read("ecs-ggrs/src/lib.rs") + &read("ecs-inspect/src/lib.rs");
    let included = read("docs/manual.rs") + &add_ons.replace("../../docs/", "");
    for name in topics().into_iter().chain(["../README.md".into()]) {
        assert!(included.contains(&format!("include_str!(\"{name}\")")), "docs/manual.rs leaves out {name}");
    }
}

#[test]
fn no_rust_block_is_exempt_from_compiling() {
    for page in pages() {
        for (language, _) in Page::read(&page).blocks {
            assert!(!language.contains("ignore"), "{page} has a block marked `{language}`");
        }
    }
}

#[test]
fn readme_lists_every_page() {
    let readme = Page::read("README.md");
    for name in topics() {
        assert!(readme.links().contains(&format!("docs/{name}").as_str()), "the README leaves out {name}");
    }
}

#[test]
fn relative_links_resolve() {
    let mut broken = Vec::new();
    for page in pages() {
        let path = root().join(&page);
        for link in Page::read(&path).links().into_iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            if !target.exists() || !(anchor.is_empty() || Page::read(&target).has_anchor(anchor)) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn front_pages_show_the_quickstart_example() {
    let example = read("examples/quickstart.rs");
    let (_summary, program) = example.split_once("\n\n").unwrap();
    for page in ["README.md", "ecs/src/lib.md"] {
        let blocks = Page::read(page).blocks;
        assert!(blocks.iter().any(|(_, code)| code == program), "{page} differs from examples/quickstart.rs");
    }
}
