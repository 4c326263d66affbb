//! What PostgreSQL's catalog says of a table.

use postgres::{Transaction, types::Type};

use crate::{
    Failure,
    database::{Column, Kind, Place, Table},
};

/// The server would cut a longer name short.
const MAX_NAME_BYTES: usize = 63;

const FIND: &str = "
    SELECT nspname::text, relkind IN ('r', 'p') AND relpersistence = 'p'
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname = $2::text AND coalesce(nspname = $1::text, pg_table_is_visible(pg_class.oid))";

/// Follows domains and arrays down to a plain type. Leaves out the columns that only the database may fill.
const COLUMNS: &str = "
    WITH RECURSIVE layer (attnum, type, modifier, is_array, has_default, depth) AS (
        SELECT attnum, atttypid, atttypmod, false, atthasdef OR attidentity <> '', 0 FROM pg_attribute
        WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
          AND attgenerated = '' AND attidentity <> 'a'
      UNION ALL
        SELECT attnum, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod),
               is_array OR typtype <> 'd', has_default OR typdefaultbin IS NOT NULL, depth + 1
        FROM layer JOIN pg_type ON oid = type WHERE typtype = 'd' OR typcategory = 'A'
    )
    SELECT DISTINCT ON (attnum) attname::text, type, modifier, is_array, has_default,
           EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)),
           (SELECT NOT relrowsecurity AND NOT relhasrules FROM pg_class WHERE oid = attrelid),
           scale(0::money::numeric)
    FROM layer JOIN pg_attribute USING (attnum) WHERE attrelid = $1::text::regclass ORDER BY attnum, depth DESC";

/// Without a `schema`, it looks along the search path.
pub fn find(transaction: &mut Transaction, schema: Option<&str>, name: &str) -> Result<Option<Place>, Failure> {
    let Some(row) = transaction.query_opt(FIND, &[&schema, &name])? else { return Ok(None) };
    let place = Place { schema: row.try_get(0)?, name: name.into() };
    if row.try_get(1)? {
        return Ok(Some(place));
    }
    Err(Failure::Fatal(format!(
        "{place} is not an ordinary, logged table, so rows could be lost while their offsets stay"
    )))
}

/// A name is first taken as it stands, then as SQL would fold it. A dot parts it only after the name of a schema.
pub fn locate(transaction: &mut Transaction, name: &str) -> Result<Place, Failure> {
    let mut readings = vec![(None, name)];
    if let Some((schema, table)) = name.split_once('.') {
        let schemas =
            "SELECT nspname::text FROM pg_namespace WHERE nspname IN ($1::text, $2::text) ORDER BY nspname <> $1";
        if let Some(row) = transaction.query(schemas, &[&schema, &schema.to_ascii_lowercase()])?.first() {
            readings.push((Some(row.try_get::<_, String>(0)?), table));
        }
    }
    for (schema, name) in &readings {
        for spelling in [name.to_string(), name.to_ascii_lowercase()] {
            if let Some(place) = find(transaction, schema.as_deref(), &spelling)? {
                return Ok(place);
            }
        }
    }
    let (schema, name) = readings.pop().expect("there is always one");
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        return Err(Failure::Fatal(format!("a table's name has 1 to {MAX_NAME_BYTES} bytes, unlike {name:?}")));
    }
    let schema = schema.or(transaction.query_one("SELECT current_schema()::text", &[])?.try_get(0)?);
    let schema =
        schema.ok_or(Failure::Fatal("the search path has no schema; name the table as SCHEMA.TABLE".into()))?;
    Ok(Place { schema, name: name.into() })
}

pub fn describe(transaction: &mut Transaction, place: &Place) -> Result<Table, Failure> {
    transaction.batch_execute(&format!("LOCK TABLE ONLY {place} IN ROW EXCLUSIVE MODE"))?;
    let mut table = Table { place: place.clone(), columns: Vec::new(), key: Vec::new(), takes_copy: false };
    for row in transaction.query_typed(COLUMNS, &[(&place.to_string(), Type::TEXT)])? {
        let plain = kind(Type::from_oid(row.try_get(1)?), row.try_get(2)?, row.try_get(7)?);
        table.columns.push(Column {
            name: row.try_get(0)?,
            kind: if row.try_get(3)? { Kind::Array(plain.into()) } else { plain },
            has_default: row.try_get(4)?,
            in_primary_key: row.try_get(5)?,
        });
        table.takes_copy = row.try_get(6)?;
    }
    Ok(table)
}

fn kind(known: Option<Type>, modifier: i32, money_scale: i32) -> Kind {
    match known {
        Some(Type::INT2 | Type::INT4 | Type::INT8) => Kind::Integer,
        // The scale is the low eleven bits, with a sign, of the modifier less four.
        Some(Type::NUMERIC) => Kind::Decimal { scale: (modifier >= 4).then(|| ((modifier - 4) << 21 >> 21).into()) },
        Some(Type::MONEY) => Kind::Decimal { scale: Some(money_scale.into()) },
        Some(Type::FLOAT4 | Type::FLOAT8) => Kind::Float,
        Some(Type::BOOL) => Kind::Boolean,
        Some(Type::TEXT | Type::VARCHAR | Type::BPCHAR) => Kind::Text,
        Some(Type::JSON | Type::JSONB) => Kind::Json,
        Some(Type::BYTEA) => Kind::Bytes,
        Some(Type::TIMESTAMP) => Kind::Timestamp { zoned: false },
        Some(Type::TIMESTAMPTZ) => Kind::Timestamp { zoned: true },
        Some(Type::DATE) => Kind::Date,
        _ => Kind::Other,
    }
}
