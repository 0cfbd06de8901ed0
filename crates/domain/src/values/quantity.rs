//! Kubernetes' notation for amounts, in exact integers.

use std::iter::Sum;
use std::ops::{Add, Sub};
use std::str::FromStr;

const DECIMAL: [&str; 8] = ["m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// An amount in thousandths. Parsing rounds up, as a quota does, and stops at [`Quantity::MAX`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("`{0}` is not in Kubernetes' notation for amounts")]
pub struct NotAQuantity(pub String);

impl Quantity {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self::whole(i64::MAX);
    pub const MEBI: Self = Self::whole(1 << 20);

    pub const fn whole(units: i64) -> Self {
        Self(units as i128 * 1000)
    }

    pub const fn from_millis(millis: i128) -> Self {
        Self(millis)
    }

    pub const fn millis(self) -> i128 {
        self.0
    }

    /// Rounds up to a whole unit.
    pub const fn ceil(self) -> Self {
        self.up_to(Self::whole(1))
    }

    /// Rounds up to a multiple of `step`.
    pub const fn up_to(self, step: Self) -> Self {
        Self((self.0 + step.0 - 1).div_euclid(step.0) * step.0)
    }

    /// That many hundredths of this amount, rounded up.
    pub const fn percent(self, percent: u32) -> Self {
        Self((self.0 * percent as i128 + 99).div_euclid(100))
    }

    /// A spelling that the API server stores unchanged, with a binary suffix if that suits the resource.
    pub fn spell(self, resource: &str) -> String {
        if self == Self::ZERO {
            return "0".into();
        }
        let decimal = reduce(self.0, 1000, &DECIMAL);
        if !counts_bytes(resource) || self.0 % 1_024_000 != 0 {
            return decimal;
        }
        std::cmp::min_by_key(reduce(self.0 / 1000, 1024, &BINARY), decimal, String::len)
    }
}

fn counts_bytes(resource: &str) -> bool {
    resource.ends_with("memory") || resource.ends_with("storage") || resource.contains("hugepages-")
}

fn reduce(mut number: i128, base: i128, suffixes: &[&str]) -> String {
    let mut step = 0;
    while number % base == 0 && step + 1 < suffixes.len() {
        number /= base;
        step += 1;
    }
    format!("{number}{}", suffixes[step])
}

/// What a suffix multiplies by: a power of two and a power of ten.
fn powers(suffix: &str) -> Option<(usize, i64)> {
    if let Some(step) = DECIMAL.iter().position(|known| *known == suffix) {
        return Some((0, 3 * step as i64 - 3));
    }
    if let Some(step) = BINARY.iter().position(|known| *known == suffix) {
        return Some((10 * step, 0));
    }
    match suffix {
        "u" => Some((0, -6)),
        "n" => Some((0, -9)),
        _ => Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into())),
    }
}

/// `digits × 2^twos × 10^tens`, rounded up. It goes digit by digit, so that no length of input overflows.
fn scale(digits: &str, twos: usize, tens: i64) -> i128 {
    let mut digits = digits.bytes().rev().map(|digit| i128::from(digit - b'0')).peekable();
    let (mut carry, mut total, mut inexact, mut place) = (0_i128, 0_i128, false, tens);
    while digits.peek().is_some() || carry > 0 {
        carry += digits.next().unwrap_or(0) << twos;
        let digit = carry % 10;
        match u32::try_from(place) {
            Ok(place) => total = total.saturating_add(digit.saturating_mul(10_i128.saturating_pow(place))),
            Err(_) => inexact |= digit != 0,
        }
        carry /= 10;
        place += 1;
    }
    total.saturating_add(inexact.into()).min(Quantity::MAX.0)
}

impl FromStr for Quantity {
    type Err = NotAQuantity;

    fn from_str(text: &str) -> Result<Self, NotAQuantity> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = [whole, fraction].concat();
        match powers(suffix) {
            Some((twos, tens)) if !digits.is_empty() && !fraction.contains('.') => {
                let millis = scale(&digits, twos, tens + 3 - fraction.len() as i64);
                Ok(Self(if text.starts_with('-') { -millis } else { millis }))
            }
            _ => Err(NotAQuantity(text.into())),
        }
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}
