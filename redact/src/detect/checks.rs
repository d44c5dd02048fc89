//! The shapes and check digits of cards, IBANs and national ids. Values are folded: lower case, no separators.

use crate::Kind;

pub struct Scheme {
    pub name: &'static str,
    pub kind: Kind,
    /// `9` is a digit, `a` a letter, and `*` either. Empty if `check` sees to the shape.
    shapes: &'static [&'static str],
    check: fn(&[u8]) -> bool,
    /// How it must be written to be taken without a label.
    pub evidence: Evidence,
    /// How many leading characters say nothing of the holder, and are kept in a stand-in.
    pub kept: usize,
    /// Where it holds a date of birth as `yymmdd`.
    pub birth_date: Option<usize>,
}

pub enum Evidence {
    /// Passing the check is no accident.
    Valid,
    /// In groups of these sizes, and valid.
    Grouped(&'static [usize]),
    /// In groups of these sizes; mistyped or made-up check digits do not save it.
    Layout(&'static [usize]),
    Label,
}

const fn id(
    name: &'static str,
    shapes: &'static [&'static str],
    check: fn(&[u8]) -> bool,
    evidence: Evidence,
) -> Scheme {
    Scheme { name, kind: Kind::IdNumber, shapes, check, evidence, kept: 0, birth_date: None }
}

use Evidence::{Grouped, Label, Layout, Valid};

pub static SCHEMES: [Scheme; 23] = [
    Scheme { kind: Kind::BankAccount, kept: 2, ..id("IBAN", &[], iban, Valid) },
    Scheme {
        kept: 2,
        birth_date: Some(8),
        ..id("Chinese resident id", &["99999999999999999*"], china, Valid)
    },
    Scheme {
        birth_date: Some(0),
        ..id("Korean resident number", &["9999999999999"], korea, Layout(&[6, 7]))
    },
    Scheme { kept: 1, ..id("French social security number", &["999999999999999"], france, Valid) },
    Scheme { kind: Kind::Card, kept: 2, ..id("card", &[], card, Valid) },
    id("US social security number", &["999999999"], |_| true, Layout(&[3, 2, 4])),
    id("UK national insurance number", &["aa999999a"], |id| id[8] <= b'd', Valid),
    id(
        "NHS number",
        &["9999999999"],
        |id| weighted(id, &[10, 9, 8, 7, 6, 5, 4, 3, 2, 1]).is_multiple_of(11),
        Label,
    ),
    id("Spanish id", &["99999999a", "a9999999a"], spain, Valid),
    id("Italian fiscal code", &["aaaaaa99a99a999a"], italy, Layout(&[16])),
    id("German tax id", &["99999999999"], germany, Grouped(&[2, 3, 3, 3])),
    id("Brazilian CPF", &["99999999999"], brazil, Layout(&[3, 3, 3, 2])),
    id(
        "Polish PESEL",
        &["99999999999"],
        |id| weighted(id, &[1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1]).is_multiple_of(10),
        Label,
    ),
    id(
        "Dutch BSN",
        &["999999999"],
        |id| weighted(id, &[9, 8, 7, 6, 5, 4, 3, 2, 10]).is_multiple_of(11),
        Label,
    ),
    id("Swedish personal number", &["9999999999"], luhn, Grouped(&[6, 4])),
    id("Japanese individual number", &["999999999999"], japan, Grouped(&[4, 4, 4])),
    id("Aadhaar number", &["999999999999"], verhoeff, Grouped(&[4, 4, 4])),
    id("Indian PAN", &["aaaaa9999a"], |id| id[3] == b'p', Valid),
    id("Mexican CURP", &["aaaa999999aaaaaa*9"], |id| b"hm".contains(&id[10]), Valid),
    id("Singaporean NRIC", &["a9999999a"], |id| b"stfg".contains(&id[0]), Valid),
    id("Taiwanese id", &["a999999999"], taiwan, Valid),
    id("Korean driving licence", &["999999999999"], |_| true, Layout(&[2, 2, 6, 2])),
    Scheme {
        kept: 3,
        ..id("Swiss AHV number", &["9999999999999"], |id| id.starts_with(b"756"), Layout(&[3, 4, 4, 2]))
    },
];

impl Scheme {
    pub fn has_shape(&self, value: &str) -> bool {
        let fits = |shape: &&str| {
            shape.len() == value.len()
                && shape.bytes().zip(value.bytes()).all(|(class, byte)| match class {
                    b'9' => byte.is_ascii_digit(),
                    b'a' => byte.is_ascii_lowercase(),
                    _ => byte.is_ascii_alphanumeric(),
                })
        };
        self.shapes.is_empty() || self.shapes.iter().any(fits)
    }

    pub fn is_valid(&self, value: &str) -> bool {
        self.has_shape(value) && (self.check)(value.as_bytes())
    }
}

fn digit(byte: u8) -> u32 {
    u32::from(byte.wrapping_sub(b'0'))
}

fn weighted(digits: &[u8], weights: &[u32]) -> u32 {
    digits.iter().zip(weights).map(|(&byte, weight)| digit(byte) * weight).sum()
}

pub fn luhn(digits: &[u8]) -> bool {
    let doubled = |value: u32| value * 2 % 10 + value / 5;
    let values = digits.iter().rev().map(|&byte| digit(byte)).enumerate();
    values.map(|(at, value)| if at % 2 == 1 { doubled(value) } else { value }).sum::<u32>().is_multiple_of(10)
}

fn card(number: &[u8]) -> bool {
    // Other numbers pass Luhn one time in ten, so the issuer's range must fit the length too.
    let is_issued = match number {
        [b'3', b'4' | b'7', ..] | [b'2', b'1', b'3', b'1', ..] | [b'1', b'8', b'0', b'0', ..] => {
            number.len() == 15
        }
        [b'3', b'0' | b'6' | b'8' | b'9', ..] => matches!(number.len(), 14 | 16),
        [b'4', ..] => matches!(number.len(), 13 | 16 | 19),
        [b'6', ..] => matches!(number.len(), 16..=19),
        [b'2', b'2'..=b'7', ..] | [b'3' | b'5' | b'9', ..] => number.len() == 16,
        _ => false,
    };
    is_issued && number.iter().all(u8::is_ascii_digit) && luhn(number)
}

pub fn looks_like_iban(value: &[u8]) -> bool {
    (15..=34).contains(&value.len())
        && value[..2].iter().all(u8::is_ascii_lowercase)
        && value[2..4].iter().all(u8::is_ascii_digit)
        && value.iter().all(u8::is_ascii_alphanumeric)
        && 2 * value.iter().filter(|byte| byte.is_ascii_digit()).count() > value.len()
}

fn iban(value: &[u8]) -> bool {
    looks_like_iban(value) && remainder(value[4..].iter().chain(&value[..4]), 97) == 1
}

/// Of the number that the characters spell, with letters as 10 to 35.
fn remainder<'a>(characters: impl IntoIterator<Item = &'a u8>, divisor: u32) -> u32 {
    characters.into_iter().fold(0, |rest, &byte| match byte {
        b'0'..=b'9' => (rest * 10 + digit(byte)) % divisor,
        _ => (rest * 100 + u32::from(byte.wrapping_sub(b'a')) + 10) % divisor,
    })
}

pub fn is_month_and_day(digits: &[u8]) -> bool {
    (1..=12).contains(&weighted(digits, &[10, 1])) && (1..=31).contains(&weighted(&digits[2..], &[10, 1]))
}

pub fn looks_like_chinese_id(id: &[u8]) -> bool {
    id.len() == 18
        && id[..17].iter().all(u8::is_ascii_digit)
        && matches!(&id[6..8], b"19" | b"20")
        && is_month_and_day(&id[10..])
}

fn china(id: &[u8]) -> bool {
    let sum = weighted(id, &[7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]);
    looks_like_chinese_id(id) && b"10x98765432"[sum as usize % 11] == id[17]
}

fn korea(id: &[u8]) -> bool {
    let sum = weighted(id, &[2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5]);
    is_month_and_day(&id[2..]) && (b'1'..=b'8').contains(&id[6]) && (11 - sum % 11) % 10 == digit(id[12])
}

fn france(id: &[u8]) -> bool {
    matches!(id[0], b'1' | b'2') && 97 - remainder(&id[..13], 97) == weighted(&id[13..], &[10, 1])
}

fn spain(id: &[u8]) -> bool {
    let first = match id[0] {
        letter @ b'x'..=b'z' => letter - b'x' + b'0',
        other => other,
    };
    let number = remainder([&first].into_iter().chain(&id[1..8]), 23);
    first.is_ascii_digit() && b"trwagmyfpdxbnjzsqvhlcke"[number as usize] == id[8]
}

fn italy(code: &[u8]) -> bool {
    const ODD: [u8; 26] =
        [1, 0, 5, 7, 9, 13, 15, 17, 19, 21, 2, 4, 18, 20, 11, 3, 6, 8, 12, 14, 16, 10, 22, 25, 24, 23];
    let values =
        code[..15].iter().map(|&byte| byte - if byte.is_ascii_digit() { b'0' } else { b'a' }).enumerate();
    let sum: u32 =
        values.map(|(at, value)| u32::from(if at % 2 == 0 { ODD[usize::from(value)] } else { value })).sum();
    sum % 26 == u32::from(code[15] - b'a')
}

/// ISO 7064, MOD 11,10.
fn germany(id: &[u8]) -> bool {
    let product = id[..10].iter().fold(10, |product, &byte| ((digit(byte) + product + 9) % 10 + 1) * 2 % 11);
    (11 - product) % 10 == digit(id[10])
}

fn brazil(id: &[u8]) -> bool {
    const WEIGHTS: [u32; 10] = [11, 10, 9, 8, 7, 6, 5, 4, 3, 2];
    weighted(id, &WEIGHTS[1..]) * 10 % 11 % 10 == digit(id[9])
        && weighted(id, &WEIGHTS) * 10 % 11 % 10 == digit(id[10])
}

fn japan(id: &[u8]) -> bool {
    let rest = weighted(id, &[6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2]) % 11;
    digit(id[11]) == if rest <= 1 { 0 } else { 11 - rest }
}

fn verhoeff(digits: &[u8]) -> bool {
    const STEP: [u32; 10] = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4];
    // The dihedral group of order ten.
    let product =
        |a: u32, b: u32| (if a < 5 { a + b } else { a + 10 - b }) % 5 + 5 * u32::from((a < 5) != (b < 5));
    let permuted = |(at, &byte): (usize, &u8)| (0..at % 8).fold(digit(byte), |value, _| STEP[value as usize]);
    digits.iter().rev().enumerate().map(permuted).fold(0, product) == 0
}

fn taiwan(id: &[u8]) -> bool {
    let area =
        b"abcdefghjklmnpqrstuvxywzio".iter().position(|&letter| letter == id[0]).unwrap_or(0) as u32 + 10;
    let sum = area / 10 + area % 10 * 9 + weighted(&id[1..], &[8, 7, 6, 5, 4, 3, 2, 1, 1]);
    matches!(id[1], b'1' | b'2') && sum.is_multiple_of(10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn published_specimens_pass_and_a_changed_digit_fails() {
        for (name, specimen) in [
            ("IBAN", "gb82west12345698765432"),
            ("card", "378282246310005"),
            ("Chinese resident id", "11010519491231002x"),
            ("French social security number", "255081416802538"),
            ("NHS number", "9434765919"),
            ("Spanish id", "12345678z"),
            ("Spanish id", "x1234567l"),
            ("Italian fiscal code", "rssmra85t10a562s"),
            ("German tax id", "86095742719"),
            ("Brazilian CPF", "11144477735"),
            ("Polish PESEL", "44051401359"),
            ("Dutch BSN", "111222333"),
            ("Swedish personal number", "8112189876"),
            ("Japanese individual number", "123456789018"),
            ("Aadhaar number", "999941057058"),
            ("Taiwanese id", "a123456789"),
        ] {
            let scheme = SCHEMES.iter().find(|scheme| scheme.name == name).unwrap();
            assert!(scheme.is_valid(specimen), "{name}");
            let mut changed = specimen.as_bytes().to_vec();
            let at = changed.iter().rposition(u8::is_ascii_digit).unwrap() - 1;
            changed[at] ^= 1;
            assert!(!scheme.is_valid(str::from_utf8(&changed).unwrap()), "{name}");
        }
    }
}
