//! Invented names. They read like names but are nobody's, so an original that arrives later is unlikely to be one.

use super::{Dice, in_case_of};
use crate::detect::addresses::street_ending;
use crate::lexicon::{EastAsian, Use, Word};
use crate::text::{Shape, canonical};

/// Beginnings and endings.
type Parts = [&'static str; 2];

const GIVEN: Parts = [
    "al am an ar av bel bren cal car cel cor dal dar del dor el em er ev fal fen gal har hel id il is jal jar jes jor kal \
     kel ker lan len lor mal mar mel mer nal ner nor or per ral ren ros sal sel ser tal tam ter tor val ver wen yar zel",
    "adia aden alie amir anor aris avin edra elon emir enna eric essa ethan evan iana idan ielle imo inor ira isha itha \
     ivan odie olin omar onel ora oren osha ovan ula una uren wyn",
];
const FAMILY: Parts = [
    "ash bar beck black bram brad brook cal carn chad clay cran dal darn dray dun eld elm fair farn fen gar glen gran had \
     hal hart haw hol kel kern kings lang lark lind mar mel mor nor oak pem pen quen rad red ren ros sal sel shel stan \
     tal thorn til var wen west whit wil win yar",
    "amore berry borne bridge brook bury by combe cott croft dale den field ford gate grove ham holt hurst ington land \
     leigh lock low mere mont ridge shaw stead stow thorpe ton vale ville ward well wick win wood worth",
];
const CYRILLIC: Parts =
    ["бел вар вел гал дар зор кал лад лер мар мил нев рад сел тал яр", "ан ен ин ор ем им ис ул"];
const CYRILLIC_ENDINGS: [&str; 12] =
    ["ович", "овна", "ова", "ева", "ина", "ский", "ская", "енко", "ов", "ев", "а", "я"];
const GREEK: Parts =
    ["αλ βερ γαλ δορ θαλ καλ λερ μελ νερ παλ σελ ταρ", "ανης ενος ιδης ινα ορας ελη ακης ωνη"];
const JAPANESE_FAMILY: Parts = [
    "桐 柏 榊 椎 楢 葦 萩 蓮 鷹 鶴 朝 夕 霧 雪 若 深 氷 綾 笹 梶",
    "沢 野 原 崎 瀬 谷 浦 森 岡 峰 坂 江 橋 里 代 宮",
];
const CHINESE_FAMILY: &str =
    "邝岑蔺缪阚郗逄邴郜鄢冼邬蒯訾隗仝禚亓佴郏郦嵇昝湛璩晁戎卞钮臧滕闵喻窦祁瞿裘竺粱芮靳邸蓟胥詹廉阮雍濮逯冉";
const CHINESE_GIVEN: &str = "安柏辰澄岱恩帆枫涵皓禾衡泓桦嘉瑾景珂岚澜朗霖璐茗沐宁沛祺谦芊清然荣睿杉诗舒棠桐婉薇熙娴晓萱彦尧怡奕逸颖予瑜苑悦昀泽昭知芷竹";
const KOREAN_FAMILY: &str =
    "견곽길노도라맹명모반방변복봉빈석설소승어엄옥왕용우육위은인제좌지진채추탁편표피하함허현형";
const KOREAN_GIVEN: &str = "가건결경규나다단담도라람래루리린미민별보빈산새서선설세소솔수슬승시아안연영예온우원유윤율은이인재주준지찬채태하한해현혜호효후희";

/// Whole syllables or letters of the other scripts, by where their letters start in Unicode.
const SYLLABLES: [(char, &str); 9] = [
    ('\u{30a0}', "ア カ キ ケ サ シ セ タ テ ト ナ ノ ハ マ ミ モ ヤ ユ ラ リ ル レ"),
    ('\u{3040}', "あ か き け さ し せ た て と な の は ま み も や ゆ ら り る れ"),
    ('\u{1100}', ""),
    ('\u{10a0}', "ბა გი და ვა ზუ თა კო ლე მა ნი რო სა"),
    ('\u{e00}', "กา ชา ดา นา พร มา รี วิ สุ ลี ธน ยา"),
    ('\u{980}', "কা তা দে নি পা মা রা লি সু বি"),
    ('\u{900}', "का ता दे नि पा मा रा लि सु वि शा री"),
    ('\u{600}', "سا لي نو را مي دا في حا زي با كر هي"),
    ('\u{590}', "אר לי נו רא מי דן שי תל יו בר גל הד"),
];

/// A name in the script and letter case of `original`. It depends on the word alone, not on where it was met.
pub fn word(original: &str, dice: &mut Dice) -> String {
    let folded = canonical(original);
    let (first, length) = (folded.chars().next().unwrap_or('a'), folded.chars().count());
    // When the pool runs out, longer names make room.
    let more = if dice.is_crowded() { (dice.attempt as usize - 4) / 2 } else { 0 };
    let letters = |pool: &str, count: usize, dice: &mut Dice| {
        (0..count + more).map(|_| dice.pick_letter(pool)).collect()
    };
    match Shape::of(first) {
        Some(Shape::Han) if length == 1 => letters(CHINESE_FAMILY, 1, dice),
        Some(Shape::Han) if EastAsian::Japanese.costs_of(original).family < 12.0 => {
            joined(JAPANESE_FAMILY, more, dice)
        }
        Some(Shape::Han) => letters(CHINESE_GIVEN, length, dice),
        Some(Shape::Hangul) => letters(if length == 1 { KOREAN_FAMILY } else { KOREAN_GIVEN }, length, dice),
        _ => in_case_of(original, &spelled(&folded, first, more, dice)),
    }
}

fn spelled(folded: &str, first: char, more: usize, dice: &mut Dice) -> String {
    match first {
        '\u{370}'..'\u{400}' => return joined(GREEK, more, dice),
        '\u{400}'..'\u{530}' => {
            let ending = CYRILLIC_ENDINGS.into_iter().find(|ending| folded.ends_with(&canonical(ending)));
            return joined(CYRILLIC, more, dice) + ending.unwrap_or_default();
        }
        _ => {}
    }
    let syllables = SYLLABLES.iter().find(|(start, _)| first >= *start).map(|(_, syllables)| *syllables);
    if let Some(syllables) = syllables.filter(|syllables| !syllables.is_empty()) {
        return (0..3 + more).map(|_| dice.pick(syllables)).collect();
    }
    if let Some(ending) = street_ending(folded).filter(|ending| ending.len() > 4 || *ending == "weg") {
        return (0..=more).map(|_| dice.pick(FAMILY[0])).collect::<String>()
            + dice.pick("en er el ing")
            + ending;
    }
    let parts = if Word::look_up(folded).is(Use::GIVEN) { GIVEN } else { FAMILY };
    loop {
        let name = joined(parts, more, dice);
        if Word::look_up(&name).is(Use::UNLISTED) {
            return name;
        }
    }
}

fn joined([beginnings, endings]: Parts, more: usize, dice: &mut Dice) -> String {
    (0..=more).map(|_| dice.pick(beginnings)).collect::<String>() + dice.pick(endings)
}
