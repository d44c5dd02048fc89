//! The company's tools.

use chrono::NaiveDate;
use pawl_schemas::Action;
use serde_json::{Value, json};

use crate::customer::{Customer, Twist};
use crate::requests::{Detail, REQUESTS};

pub const LOOK_UP: &str = "get_contract";
pub const HAND_OFF: &str = "transfer_to_human";

pub fn tool_definitions() -> Vec<Value> {
    let tool = |name: &str, description: &str, properties: Value| {
        let required: Vec<_> =
            properties.as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect();
        let parameters = json!({"type": "object", "properties": properties, "required": required});
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
    };
    let text = json!({"type": "string"});
    let mut tools = vec![
        tool(LOOK_UP, "Look up a contract and its open orders.", json!({"contract": text})),
        tool(HAND_OFF, "Hand the conversation to a person.", json!({"summary": text})),
    ];
    tools.extend(REQUESTS.iter().map(|request| {
        let properties = match request.detail {
            Detail::None => json!({"contract": text}),
            Detail::Date => json!({"contract": text, "date": {"type": "string", "format": "date"}}),
            Detail::Months => json!({"contract": text, "months": {"type": "integer"}}),
        };
        tool(request.tool, request.description, properties)
    }));
    tools
}

/// The back end as one customer's conversation meets it.
pub struct BackEnd<'a> {
    customer: &'a Customer,
    pub writes: Vec<Action>,
    pub handed_off: bool,
}

impl<'a> BackEnd<'a> {
    pub fn new(customer: &'a Customer) -> Self {
        Self { customer, writes: Vec::new(), handed_off: false }
    }

    pub fn answer(&mut self, call: Action) -> String {
        let Customer { name, phone, email, address, appliance, twist, .. } = self.customer;
        let contract = call.arguments["contract"].clone();
        match call.name.as_str() {
            LOOK_UP => {
                let customer = json!({"name": name, "phone": phone, "email": email, "address": address});
                let orders: Vec<_> = self.writes.iter().map(|write| &write.name).collect();
                json!({"contract": contract, "appliance": appliance, "customer": customer, "open_orders": orders}).to_string()
            }
            HAND_OFF => {
                self.handed_off = true;
                "Transferred.".into()
            }
            _ if call.arguments["date"].as_str().is_some_and(|date| date.parse::<NaiveDate>().is_err()) => {
                "Error: date must be ISO 8601".into()
            }
            _ => {
                self.writes.push(call);
                match (twist, self.writes.len()) {
                    (Twist::Timeout, 1) => {
                        "Error: timed out after 30 s; the request may have been carried out".into()
                    }
                    _ => json!({"status": "ok", "contract": contract}).to_string(),
                }
            }
        }
    }
}
