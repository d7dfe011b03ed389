use std::collections::BTreeSet;

use super::{captures, files};
use crate::harness::outside::checkout;

/// The modules that a file reaches through `crate::`, alone or in a braced list.
fn imports(source: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for path in source.split("crate::").skip(1) {
        let mut depth = 0;
        let mut top = String::new();
        for c in path.chars() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match depth {
                0 if !c.is_alphanumeric() => break,
                0 | 1 => top.push(c),
                _ => {}
            }
        }
        found.extend(captures(r"(?:^|[{,])\s*(\w+)", &top));
    }
    found
}

#[test]
fn modules_import_only_from_those_above_them_in_the_architecture_page() {
    let page = std::fs::read_to_string(checkout().join("docs/architecture.md")).unwrap();
    let layers = captures(r"(?m)^\| `([a-z]+)` \|", &page);
    let source = checkout().join("src");
    assert_eq!(
        imports("use crate::{a::{x, y}, b::z}; crate::c::d()"),
        BTreeSet::from(["a", "b", "c"].map(String::from))
    );
    for (path, text) in files(&source, "rs") {
        let module = path
            .strip_prefix(&source)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        if !["lib", "main"].contains(&module) {
            let place = layers
                .iter()
                .position(|layer| layer == module)
                .unwrap_or_else(|| panic!("{module} is not in the page"));
            for import in imports(&text) {
                assert!(
                    layers[..=place].contains(&import),
                    "{} imports {import}",
                    path.display()
                );
            }
        }
    }
}
