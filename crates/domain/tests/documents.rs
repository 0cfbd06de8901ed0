//! A request as people save it reads as the clean one does.
#![allow(clippy::unwrap_used)]

use tenantry_domain::{TenantSpec, document};

const CLEAN: &str = include_str!("../../../examples/vision.yaml");

fn read(text: &[u8]) -> TenantSpec {
    TenantSpec::read(document::one_yaml(text).unwrap()).unwrap().into_result().unwrap()
}

#[test]
fn line_ends_encodings_and_spellings_of_numbers_make_no_difference() {
    let marked = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let respelled = CLEAN.replace("8080", "'8080'").replace("5432", "5432.0").replace("pods: 40", "pods: '40'");
    for text in [marked.as_bytes(), &wide, respelled.as_bytes()] {
        assert_eq!(read(text), read(CLEAN.as_bytes()));
    }
}

#[test]
fn a_non_breaking_space_that_breaks_the_yaml_is_named() {
    let problem = document::one_yaml("a: 1\nb:\u{a0}2\nc: 3\n".as_bytes()).unwrap_err();
    assert!(problem.detail.ends_with("line 2 has a non-breaking space"), "{problem}");
}
