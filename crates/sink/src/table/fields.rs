//! Matches the fields of a JSON object with columns, and leaves each value as its text.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::database::Table;

const MAX_REPORTED: usize = 20;
const MAX_REPORTED_BYTES: usize = 100;

#[derive(Default)]
pub struct Fields {
    names: Vec<String>,
    /// Every name as it is, and in lower case.
    columns: HashMap<String, usize>,
    reported: HashSet<String>,
}

/// A column's field.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub json: &'a str,
    is_exact: bool,
}

impl Fields {
    pub fn adopt(&mut self, table: &Table) {
        self.names = table.columns.iter().map(|column| column.name.clone()).collect();
        let folded = self.names.iter().map(|name| name.to_ascii_lowercase()).zip(0..);
        self.columns = folded.chain(self.names.iter().cloned().zip(0..)).collect();
    }

    /// One entry for each column.
    pub fn of<'a>(&mut self, json: &'a str) -> serde_json::Result<Vec<Option<Field<'a>>>> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let fields = parser.deserialize_map(Object(self))?;
        parser.end().map(|()| fields)
    }

    fn column(&mut self, name: &str, likely: usize) -> Option<(usize, bool)> {
        if self.names.get(likely).is_some_and(|found| found == name) {
            return Some((likely, true));
        }
        let column = self.columns.get(name).or_else(|| self.columns.get(&name.to_ascii_lowercase())).copied();
        if column.is_none() && self.reported.len() < MAX_REPORTED {
            let shown = &name[..name.floor_char_boundary(MAX_REPORTED_BYTES)];
            if !self.reported.contains(shown) {
                tracing::warn!("the field {shown:?} is left out, since the table has no such column to write");
                self.reported.insert(shown.into());
            }
        }
        column.map(|column| (column, self.names[column] == name))
    }
}

struct Object<'f>(&'f mut Fields);

impl<'a> Visitor<'a> for Object<'_> {
    type Value = Vec<Option<Field<'a>>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut found: Self::Value = vec![None; self.0.names.len()];
        let mut likely = 0;
        while let Some(name) = map.next_key_seed(Name { fields: self.0, likely })? {
            let Some((column, is_exact)) = name else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let json = map.next_value::<&RawValue>()?.get();
            match found[column] {
                Some(earlier) if earlier.is_exact == is_exact && earlier.json != json => {
                    return Err(Error::custom(format!("the field {:?} has two values", self.0.names[column])));
                }
                Some(earlier) if earlier.is_exact => {}
                _ => found[column] = Some(Field { json, is_exact }),
            }
            likely = column + 1;
        }
        Ok(found)
    }
}

struct Name<'f> {
    fields: &'f mut Fields,
    /// Fields mostly come in the order of their columns.
    likely: usize,
}

impl<'a> DeserializeSeed<'a> for Name<'_> {
    type Value = Option<(usize, bool)>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Name<'_> {
    type Value = Option<(usize, bool)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a name")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.fields.column(name, self.likely))
    }
}
