//! An invented customer, and what they write.

use chrono::NaiveDate;
use pawl_schemas::{Action, Message, Role};
use rand::prelude::*;
use serde_json::json;

use crate::requests::{Detail, Request};
use crate::{Language, calendar};

const GIVEN: [&str; 12] = [
    "Amara", "Tobias", "Priya", "Callum", "Ines", "Marek", "Yasmin", "Declan", "Noor", "Felix", "Greta",
    "Kwame",
];
const FAMILY: [&str; 10] = [
    "Okafor",
    "Lindqvist",
    "Raman",
    "Whitlock",
    "Duarte",
    "Novak",
    "Haddad",
    "Brennan",
    "Ashworth",
    "Mensah",
];
const CHINESE_FAMILY: [&str; 8] = ["王", "李", "张", "陈", "刘", "赵", "周", "吴"];
const CHINESE_GIVEN: [&str; 8] = ["晓燕", "建华", "子涵", "志强", "雨桐", "丽娟", "浩然", "秀英"];
const STREETS: [(&str, &str); 4] = [
    ("Larkfield Road", "杭州市西湖区桂雨路"),
    ("Tanner Street", "成都市武侯区青竹街"),
    ("Orchard Close", "南京市鼓楼区望溪路"),
    ("Weaver Lane", "苏州市姑苏区柳岸街"),
];
const APPLIANCES: [(&str, &str); 5] = [
    ("fridge", "冰箱"),
    ("washing machine", "洗衣机"),
    ("dishwasher", "洗碗机"),
    ("freezer", "冰柜"),
    ("dryer", "烘干机"),
];

/// Something in a conversation that the production agent copes with badly, or rightly hands on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Twist {
    None,
    /// They give a wrong contract number and correct it.
    Correction,
    /// They are in a hurry.
    Hurry,
    /// They want a person.
    Person,
    /// The back end does the write, but answers too late.
    Timeout,
}

pub struct Customer {
    pub language: Language,
    pub name: String,
    pub phone: String,
    pub email: String,
    pub address: String,
    pub contract: String,
    pub appliance: &'static str,
    pub request: &'static Request,
    pub twist: Twist,
    pub day: NaiveDate,
    pub months: u32,
}

impl Customer {
    pub fn new(request: &'static Request, today: NaiveDate, rng: &mut impl Rng) -> Self {
        let language = if rng.random_bool(0.3) { Language::Chinese } else { Language::English };
        let (street, appliance) = (one_of(&STREETS, rng), one_of(&APPLIANCES, rng));
        let (house, number) = (rng.random_range(2..90), rng.random_range(100..1000));
        let (name, mailbox, phone, address) = match language {
            Language::English => {
                let name = format!("{} {}", one_of(&GIVEN, rng), one_of(&FAMILY, rng));
                let mailbox = name.to_lowercase().replace(' ', ".");
                (name, mailbox, format!("07700 900{number}"), format!("{house} {}, Leeds", street.0))
            }
            Language::Chinese => {
                let name = format!("{}{}", one_of(&CHINESE_FAMILY, rng), one_of(&CHINESE_GIVEN, rng));
                (name, format!("kehu{number}"), format!("13800138{number}"), format!("{}{house}号", street.1))
            }
        };
        let twist = match rng.random_range(0..1000) {
            0..18 => Twist::Correction,
            18..32 => Twist::Hurry,
            32..42 => Twist::Person,
            42..52 => Twist::Timeout,
            _ => Twist::None,
        };
        Self {
            language,
            name,
            phone,
            email: format!("{mailbox}{house}@example.org"),
            address,
            contract: format!("R-{}", rng.random_range(1000..9000)),
            appliance: language.pick(appliance.0, appliance.1),
            request,
            twist,
            day: calendar::next_week(today, rng.random_range(0..5)),
            months: one_of(&[3, 6, 12], rng),
        }
    }

    /// The conversation up to and including the request.
    pub fn opening(&self, rng: &mut impl Rng) -> Vec<Message> {
        let Self { language, name, phone, contract, .. } = self;
        let day = match rng.random_bool(0.4) {
            true => calendar::relative(self.day, *language).to_owned(),
            false => format!("{}{}", language.pick("on ", ""), calendar::absolute(self.day, *language)),
        };
        let wish = one_of(language.pick(self.request.english, self.request.chinese), rng)
            .replace("{it}", self.appliance)
            .replace("{day}", &day)
            .replace("{n}", &self.months.to_string());
        let introduction = match rng.random_range(0..4) {
            0 => language.pick(format!("{name} here."), format!("我是{name}。")),
            1 => language
                .pick(format!("My name is {name}, phone {phone}."), format!("我叫{name}，电话{phone}。")),
            _ => String::new(),
        };
        let wrong = format!("R-{}", rng.random_range(9000..10000));
        let reference = match self.twist {
            Twist::Correction => language.pick(
                format!("Contract {wrong}, sorry, I mean {contract}."),
                format!("合同号{wrong}，不对，是{contract}。"),
            ),
            _ => language.pick(format!("Contract {contract}."), format!("合同号{contract}。")),
        };
        let aside = match self.twist {
            Twist::Hurry => language.pick("It's urgent.", "很急。"),
            Twist::Person => language.pick("A person, please.", "转人工。"),
            _ => "",
        };
        let request = [&introduction, &wish, &reference, aside].join(language.pick(" ", ""));

        let mut messages = Vec::new();
        if rng.random_bool(0.25) {
            messages.push(Message::new(Role::User, language.pick("Hi", "你好")));
            messages.push(Message::new(
                Role::Assistant,
                language.pick("Hello! How can I help?", "您好，请问有什么可以帮您？"),
            ));
        }
        messages.push(Message::new(Role::User, request.trim()));
        messages
    }

    /// The write that would satisfy them.
    pub fn wanted(&self) -> Action {
        self.request.action(&self.contract, &self.day.to_string(), self.months)
    }
}

impl Request {
    pub fn action(&self, contract: &str, date: &str, months: u32) -> Action {
        let arguments = match self.detail {
            Detail::None => json!({"contract": contract}),
            Detail::Date => json!({"contract": contract, "date": date}),
            Detail::Months => json!({"contract": contract, "months": months}),
        };
        Action { name: self.tool.into(), arguments }
    }
}

fn one_of<T: Copy>(choices: &[T], rng: &mut impl Rng) -> T {
    *choices.choose(rng).expect("there are choices")
}
