//! What customers ask for, in their words, and the tool that serves each request.

/// What a request's tool takes besides the contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    None,
    Date,
    Months,
}

#[derive(Debug)]
pub struct Request {
    pub tool: &'static str,
    pub description: &'static str,
    pub detail: Detail,
    /// Conversations in an ordinary week.
    pub weekly: u32,
    /// A pattern by which the agent recognises it.
    pub cue: &'static str,
    /// `{it}` is the appliance, `{day}` a day and `{n}` a number of months.
    pub english: &'static [&'static str],
    pub chinese: &'static [&'static str],
    /// What the agent says when it is done, in English and in Chinese.
    pub done: (&'static str, &'static str),
}

pub const PICKUP: &str = "book_pickup";
pub const REPAIR: &str = "create_repair_ticket";
pub const BUYOUT: &str = "request_buyout";

/// In the order in which the agent tries their cues.
pub static REQUESTS: [Request; 10] = [
    Request {
        tool: BUYOUT,
        description: "Start the sale of a rented appliance to its renter.",
        detail: Detail::None,
        weekly: 0,
        cue: r"\b(buy|purchase|own)\b|买",
        english: &[
            "Can I buy the {it} outright instead of renting it?",
            "I saw your offer to buy out rentals. I'd like to purchase my {it}.",
            "We want to own the {it} for good. How do we buy it from you?",
            "I'd like to buy the {it} I have been renting.",
            "Please start the purchase of my rented {it}, I want to buy it.",
        ],
        chinese: &[
            "我想把租的{it}直接买下来。",
            "看到你们有租转买的活动，我要买断这台{it}。",
            "这台{it}可以买断吗？我想买下它。",
        ],
        done: (
            "I have started the buyout; an offer will reach you by email.",
            "已为您发起买断申请，报价会发到您的邮箱。",
        ),
    },
    Request {
        tool: PICKUP,
        description: "Book the collection of an appliance. The date is ISO 8601.",
        detail: Detail::Date,
        weekly: 700,
        cue: r"collect|\bpick(ed|up)?\b|取走|回收|拉走",
        english: &[
            "Please collect the {it} {day}.",
            "Could someone come and pick up the {it} {day}?",
            "I need to book a pickup for the {it} {day}.",
            "We are done with the {it}. Can your van collect it {day}?",
            "Can you arrange a collection {day}? The {it} is ready to be picked up.",
            "I'd like the {it} picked up from my flat {day}.",
        ],
        chinese: &[
            "请{day}上门把{it}取走。",
            "我想预约{day}上门回收{it}。",
            "{it}不用了，麻烦{day}派车来拉走。",
        ],
        done: ("All done, your pickup is booked for {day}.", "好的，已为您预约{day}上门取件。"),
    },
    Request {
        tool: REPAIR,
        description: "Open a repair ticket for a faulty appliance.",
        detail: Detail::None,
        weekly: 640,
        cue: r"repair|broken|\bfix\b|维修|修一下|报修",
        english: &[
            "My {it} has stopped working and needs a repair.",
            "The {it} is broken, it won't switch on at all.",
            "There is a loud rattling noise from the {it}. Can someone fix it?",
            "The {it} is leaking and shows an error light. Please send a repair technician.",
            "Our {it} keeps cutting out. I think it is broken and needs fixing.",
            "I want to report a fault with the {it} and get it repaired.",
        ],
        chinese: &[
            "{it}坏了，开不了机，需要维修。",
            "{it}噪音很大还漏水，请派师傅来修一下。",
            "我要报修，{it}出故障了。",
        ],
        done: (
            "I have opened a repair ticket; a technician will call you.",
            "已为您报修，师傅会尽快联系您。",
        ),
    },
    Request {
        tool: "reschedule_delivery",
        description: "Move a delivery to another day. The date is ISO 8601.",
        detail: Detail::Date,
        weekly: 660,
        cue: r"deliver|送货|配送",
        english: &[
            "Nobody will be home for the delivery. Can you deliver {day} instead?",
            "I need to reschedule my delivery. Please bring the {it} {day}.",
            "Please postpone the delivery of my {it} and deliver it {day}.",
            "The delivery slot no longer suits me. Could it be delivered {day}?",
            "Can I change the delivery date? I can take the {it} {day}.",
        ],
        chinese: &[
            "送货那天家里没人，能改到{day}送吗？",
            "我想把{it}的配送时间改到{day}。",
            "请推迟送货，{day}再送过来。",
        ],
        done: ("Your delivery is now set for {day}.", "送货时间已改为{day}。"),
    },
    Request {
        tool: "send_invoice",
        description: "Email the latest invoice to the address on the contract.",
        detail: Detail::None,
        weekly: 720,
        cue: r"invoice|发票",
        english: &[
            "Could you send me a copy of last month's invoice?",
            "I need the invoice for my {it} rental for my tax return.",
            "The latest invoice never reached my inbox. Please resend it.",
            "My accountant is asking for a VAT invoice. Can you email it?",
            "Where is my invoice? Please email it to me again.",
        ],
        chinese: &[
            "请把上个月的发票发给我。",
            "我需要{it}租金的发票用来报销。",
            "电子发票一直没收到，麻烦重发一下。",
        ],
        done: ("I have emailed the invoice to you.", "发票已发送到您的邮箱。"),
    },
    Request {
        tool: "extend_contract",
        description: "Extend a rental by some months.",
        detail: Detail::Months,
        weekly: 580,
        cue: r"exten|renew|longer|续租|再续|延长",
        english: &[
            "I'd like to extend my rental by {n} months.",
            "Can we keep the {it} for {n} months longer?",
            "My term ends soon. Please renew it for another {n} months.",
            "Please add an extension of {n} months to the rental of my {it}.",
        ],
        chinese: &["我想把{it}续租{n}个月。", "租期快到了，帮我延长{n}个月。", "请给我再续{n}个月的租期。"],
        done: ("Your rental is extended by {n} months.", "已为您续租{n}个月。"),
    },
    Request {
        tool: "refund_deposit",
        description: "Pay a deposit back to the renter.",
        detail: Detail::None,
        weekly: 520,
        cue: r"deposit|押金",
        english: &[
            "I still haven't had my deposit back. Please refund it.",
            "When do I get the deposit for the {it} refunded?",
            "You owe me my security deposit. Please pay it back.",
            "Could you release the deposit to my account?",
        ],
        chinese: &[
            "我的押金还没退，请尽快退还。",
            "{it}的押金什么时候能退给我？",
            "麻烦把押金退回我的账户。",
        ],
        done: ("I have released your deposit.", "押金已为您原路退回。"),
    },
    Request {
        tool: "send_payment_link",
        description: "Email a secure link for changing the payment card.",
        detail: Detail::None,
        weekly: 560,
        cue: r"\bcard\b|银行卡|信用卡",
        english: &[
            "My bank card has expired and I need to update my payment details.",
            "How do I switch the monthly payment to another card?",
            "I have a new credit card. Please change the card that you charge.",
            "The payment was declined because my card was replaced. I want to register the new card.",
        ],
        chinese: &[
            "我想更换扣款的银行卡。",
            "原来的信用卡过期了，怎么换一张卡付款？",
            "请帮我把自动扣费换到新的银行卡。",
        ],
        done: ("I have emailed you a secure link for the new card.", "更换银行卡的安全链接已发到您的邮箱。"),
    },
    Request {
        tool: "add_damage_cover",
        description: "Add insurance against accidental damage to a contract.",
        detail: Detail::None,
        weekly: 440,
        cue: r"insur|保险",
        english: &[
            "I'd like to add accident insurance to my plan.",
            "Can I get the {it} insured against theft and accidents?",
            "Please sign me up for your insurance cover.",
            "We have small children, so I want the insurance option added.",
        ],
        chinese: &["我想给{it}加一份意外保险。", "请帮我开通保险服务。", "家里有小孩，想加上你们的保险。"],
        done: ("Insurance is now part of your plan.", "已为您加上意外保险。"),
    },
    Request {
        tool: "send_manual",
        description: "Email the appliance's user manual.",
        detail: Detail::None,
        weekly: 480,
        cue: r"manual|instructions|说明书",
        english: &[
            "I can't find the user manual for the {it}. Could you send it?",
            "Do you have the instructions for this {it} as a PDF?",
            "Please send me the manual, I don't understand the settings.",
            "The {it} came without instructions. I need the user guide.",
        ],
        chinese: &[
            "{it}的说明书找不到了，能发我一份吗？",
            "有没有电子版的使用说明书？",
            "我不会设置，请把说明书发给我。",
        ],
        done: ("The manual is on its way to your inbox.", "说明书已发送到您的邮箱。"),
    },
];
