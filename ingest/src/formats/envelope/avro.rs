//! Avro records, read into JSON with the schema that wrote them.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_avro_fast::Schema;
use serde_avro_fast::de::read::SliceRead;
use serde_avro_fast::de::{DeserializerConfig, DeserializerState};
use serde_json::{Map, Value};

pub(super) struct Reader {
    schema: Schema,
    references: usize,
}

impl Reader {
    /// `references` are the schemas that define the names which `schema` uses, each after those that it uses.
    pub fn new(schema: &str, references: &[String]) -> Option<Self> {
        // The parser takes one text, so the references become optional fields, and each payload gets a null for each.
        let fields = references.iter().enumerate().map(|(index, reference)| {
            format!(r#"{{"name": "reference{index}", "type": ["null", {reference}]}},"#)
        });
        let fields: String = fields.collect();
        let whole = format!(
            r#"{{"type": "record", "name": "PawlFrame", "fields": [{fields} {{"name": "value", "type": {schema}}}]}}"#
        );
        Some(Self { schema: whole.parse().ok()?, references: references.len() })
    }

    /// `None` if the bytes do not fit the schema.
    pub fn read(&self, payload: &[u8]) -> Option<Value> {
        let bytes = [&vec![0; self.references], payload].concat();
        let mut config = DeserializerConfig::new(&self.schema);
        // A few bytes could claim a list of a billion nulls.
        config.max_seq_size = bytes.len();
        let mut state = DeserializerState::with_config(SliceRead::new(&bytes), config);
        let Datum(mut frame) = Datum::deserialize(state.deserializer()).ok()?;
        Some(frame["value"].take())
    }
}

/// Like a JSON value, but it takes bytes too: as text if they are text, and otherwise as null.
struct Datum(Value);

impl<'de> Deserialize<'de> for Datum {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(ToJson).map(Self)
    }
}

struct ToJson;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for ToJson {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an Avro value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f32: f32, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(str::from_utf8(bytes).ok().into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .map(|item| item.map(|Datum(value)| value))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut record: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((name, Datum(value))) = record.next_entry::<String, _>()? {
            fields.insert(name, value);
        }
        Ok(fields.into())
    }
}
