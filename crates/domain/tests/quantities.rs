//! Seeded properties of quantities.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tenantry_domain::{Quantity, Resources, Size};

fn parse(text: &str) -> Result<i128, TestCaseError> {
    Ok(text.parse::<Quantity>().map_err(|error| TestCaseError::fail(error.to_string()))?.millis())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn a_spelling_reads_back_as_the_same_amount(number in -1_000_000_i128..1_000_000, tens in 0_u32..7, twos in 0_u32..22) {
        let millis = number * 10_i128.pow(tens) * 2_i128.pow(twos);
        for resource in ["cpu", "memory"] {
            prop_assert_eq!(parse(&Quantity::from_millis(millis).spell(resource))?, millis);
        }
    }

    #[test]
    fn a_fraction_with_a_suffix_is_exact_and_rounds_up(
        millionths in 0_u128..1_000_000_000_000,
        (suffix, factor) in prop::sample::select(&[("", 1_u128), ("k", 1000), ("e6", 1_000_000), ("Ki", 1 << 10), ("Gi", 1 << 30), ("Ti", 1 << 40)]),
    ) {
        let text = format!("{}.{:06}{suffix}", millionths / 1_000_000, millionths % 1_000_000);
        prop_assert_eq!(parse(&text)? as u128, (millionths * factor).div_ceil(1000));
    }

    #[test]
    fn no_length_of_digits_or_exponent_overflows(text in r"[1-9][0-9]{0,80}(\.[0-9]{0,80})?(Ei|n|e-?[0-9]{1,9})?") {
        prop_assert!((1..=Quantity::MAX.millis()).contains(&parse(&text)?));
    }

    #[test]
    fn a_size_is_whole_bytes_and_zero_or_at_least_a_mebibyte(millis in prop_oneof![0_i64..3000, 1_048_570_000_i64..1_048_580_000]) {
        let size = serde_json::from_value::<Size>(json!(format!("{millis}m"))).ok().map(|size| size.get());
        let bytes = (millis + 999) / 1000;
        prop_assert_eq!(size, (bytes == 0 || bytes >= 1 << 20).then_some(Quantity::whole(bytes)));
    }

    #[test]
    fn resources_survive_storage_and_add_up_exactly(a in any::<[u32; 2]>(), b in any::<[u32; 2]>()) {
        let of = |names: [&str; 2], millis: [u32; 2]| names.into_iter().zip(millis.map(|millis| Quantity::from_millis(millis.into()))).collect::<Resources>();
        let (a, b) = (of(["cpu", "memory"], a), of(["cpu", "example.com/gpu"], b));
        prop_assert_eq!(&serde_json::from_value::<Resources>(json!(a))?, &a);
        prop_assert_eq!(&(a.clone() + &b - &b), &a);
        prop_assert_eq!(b.clone() + &a.beyond(&b), a.max(&b));
    }
}
