//! Stand-ins for numbers and codes: the same length, valid check digits, and reserved ranges where there are any.

use super::Dice;
use crate::detect::checks::Scheme;
use crate::detect::spoken::DIGIT_WORDS;
use crate::text;

const TWO_DIGIT_COUNTRIES: [u8; 44] = [
    20, 27, 30, 31, 32, 33, 34, 36, 39, 40, 41, 43, 44, 45, 46, 47, 48, 49, 51, 52, 53, 54, 55, 56, 57, 58,
    60, 61, 62, 63, 64, 65, 66, 81, 82, 84, 86, 90, 91, 92, 93, 94, 95, 98,
];
/// An IBAN passes one time in 97.
const MOST_TRIES: usize = 4000;

/// Other letters and digits in the same places. `fixed` has stretches that are already decided.
pub fn code(value: &str, scheme: Option<&Scheme>, fixed: &[(usize, String)], dice: &mut Dice) -> String {
    let kept = scheme.map_or(0, |scheme| scheme.kept);
    let mut code = String::new();
    for _ in 0..MOST_TRIES {
        code.clear();
        code.extend(value.char_indices().map(|(at, c)| match c {
            _ if at < kept => c,
            // A JSON number cannot begin with a zero.
            '0' if at == 0 => c,
            '1'..='9' if at == 0 => char::from(b'1' + dice.below(9) as u8),
            '0'..='9' => char::from(b'0' + dice.below(10) as u8),
            'a'..='z' => char::from(b'a' + dice.below(26) as u8),
            _ => c,
        }));
        for (at, part) in fixed.iter().filter(|(_, part)| part.bytes().all(|byte| byte.is_ascii_digit())) {
            if code.get(*at..at + part.len()).is_some() {
                code.replace_range(*at..at + part.len(), part);
            }
        }
        // No social security number begins with a nine.
        if scheme.is_some_and(|scheme| scheme.name.starts_with("US")) {
            code.replace_range(..1, "9");
        }
        if scheme.is_none_or(|scheme| scheme.is_valid(&code)) {
            break;
        }
    }
    code
}

/// Other digits; more of them if a case has used up the numbers of this length.
pub fn digits(value: &str, dice: &mut Dice) -> String {
    code(&(value.to_owned() + if dice.is_crowded() { "0000" } else { "" }), None, &[], dice)
}

/// For a letter or up to three digits, which are too few to draw without clashes: one rotation for the whole case.
pub fn rotated(value: &str, dice: &mut Dice) -> String {
    let Ok(number) = value.parse::<usize>() else {
        return value
            .bytes()
            .map(|letter| char::from(b'a' + ((usize::from(letter) % 32 + dice.below(25)) % 26) as u8))
            .collect();
    };
    let width = value.len();
    let top = 10_usize.pow(width as u32);
    let (lowest, count) = if value.starts_with('0') { (0, top / 10) } else { (top / 10, top - top / 10) };
    format!("{:0width$}", lowest + (number - lowest + 1 + dice.below(count.max(2) - 1)) % count)
}

/// How many leading digits of a phone number are its country code and trunk prefix.
pub fn prefix_length(digits: &str, first_group: usize, has_plus: bool) -> usize {
    let exit = if digits.starts_with("00") { 2 } else { 0 };
    let rest = &digits[exit..];
    let is_international = has_plus
        || exit > 0
        || (rest.len() == 11 && rest.starts_with('1') && (first_group == 1 || rest.starts_with("12")))
        || (rest.len() == 13 && rest.starts_with("861"));
    let country = match rest.get(..2).and_then(|code| code.parse().ok()) {
        _ if !is_international => 0,
        Some(10..20 | 70..80) => 1,
        Some(code) if TWO_DIGIT_COUNTRIES.contains(&code) => 2,
        _ => 3,
    };
    let length =
        exit + country + usize::from(rest.get(country..).is_some_and(|national| national.starts_with('0')));
    if length + 5 <= digits.len() { length } else { 0 }
}

/// For a number without its country code and trunk prefix.
pub fn phone(national: &str, dice: &mut Dice) -> String {
    let random = code(national, None, &[], dice);
    match national.as_bytes() {
        _ if dice.is_crowded() => random,
        // Ofcom's range for drama, and North America's 555-01xx.
        [b'7', b'4' | b'5' | b'7'..=b'9', ..] if national.len() == 10 => format!("7700900{}", &random[7..]),
        [b'2'..=b'9', ..] if national.len() == 10 => {
            format!("{}{}55501{}", &national[..2], &random[2..3], &random[8..])
        }
        [_, _, _, _, _, _, _] => format!("55501{}", &random[5..]),
        _ if national.len() >= 9 => format!("{}555{}", &national[..2], &random[5..]),
        _ => random,
    }
}

/// Digits that are spelled out, in the same language.
pub fn spoken(written: &str, dice: &mut Dice) -> String {
    let (mut said, mut copied) = (String::new(), 0);
    text::split(written, &mut String::new(), |bytes, _, word| {
        let words = DIGIT_WORDS.iter().find(|words| words.contains(&word)).unwrap_or(&DIGIT_WORDS[0]);
        said += &written[copied..bytes.start];
        said += words[dice.below(10)];
        copied = bytes.end;
    });
    said
}

/// From the ranges that RFC 5737, RFC 3849 and RFC 7042 set aside for documentation.
pub fn machine_address(written: &str, dice: &mut Dice) -> String {
    if written.parse::<std::net::Ipv6Addr>().is_ok() {
        format!("2001:db8:{:x}::{:x}", 0x1000 + dice.below(0xf000), 1 + dice.below(0xffff))
    } else if !written.contains('.') {
        let prefix =
            if dice.is_crowded() { format!("02{:08x}", dice.below(1 << 31)) } else { "00005e0053".into() };
        super::pour(&written.to_lowercase(), &format!("{prefix}{:02x}", dice.below(256)))
    } else if dice.is_crowded() {
        format!("{}.{}.{}.{}", 240 + dice.below(15), dice.below(256), dice.below(256), 1 + dice.below(254))
    } else {
        format!("{}.{}", dice.pick("192.0.2 198.51.100 203.0.113"), 1 + dice.below(254))
    }
}

/// The English ending for the number at the end of `text`.
pub fn ordinal_ending(text: &str) -> &'static str {
    match text.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    }
}
