//! The macros that turn a declaration of fields and versions into structs and their codec.

/// Ties a request to its key, versions and response.
macro_rules! api {
    (
        $name:ident = $key:literal, versions $versions:expr $(, flexible from $flexible:literal)?;
        $request:ident -> $response:ident
    ) => {
        impl $crate::Request for $request {
            const KEY: i16 = $key;
            const NAME: &'static str = stringify!($name);
            const VERSIONS: std::ops::RangeInclusive<i16> = $versions;
            const FLEXIBLE_FROM: Option<i16> = $crate::codec::api!(@option $($flexible)?);
            type Response = $response;
        }
    };
    (@option) => { None };
    (@option $value:literal) => { Some($value) };
}

/// Declares structs, each with its fields in wire order.
///
/// ```text
/// Example {
///     always: i32,
///     in_some_versions: i64 [2..=4] = -1,        // the default, also where it is absent
///     name: Option<String> [0.., null from 10],  // below 10, `None` is written as empty
/// } tagged {
///     0 => hint: i32 [12..] = -1,                // in tag order; left out if it is the default
/// };
/// ```
macro_rules! structs {
    ($(
        $name:ident {$(
            $(#[$doc:meta])*
            $field:ident: $type:ty
                $([$versions:pat $(, null from $null_from:literal)?])? $(= $default:expr)?,
        )*}
        $(tagged {$(
            $tag:literal => $tagged:ident: $tagged_type:ty
                [$tagged_versions:pat] $(= $tagged_default:expr)?,
        )*})?
    ;)*) => {$(
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
            $($(pub $tagged: $tagged_type,)*)?
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($field: structs!(@default $type $(, $default)?),)*
                    $($($tagged: structs!(@default $tagged_type $(, $tagged_default)?),)*)?
                }
            }
        }

        impl $crate::Field for $name {
            #[allow(unused_variables, unused_mut, reason = "only some structs vary or have tags")]
            fn decode(
                reader: &mut $crate::codec::Reader<'_>,
            ) -> Result<Self, $crate::DecodeError> {
                let version = reader.version();
                let mut this = Self {
                    $($field: if structs!(@present version $(, $versions)?) {
                        let value: $type = $crate::Field::decode(reader)?;
                        $($(if version < $null_from && value.is_none() {
                            return Err($crate::DecodeError::UnexpectedNull);
                        })?)?
                        value
                    } else {
                        structs!(@default $type $(, $default)?)
                    },)*
                    $($($tagged: structs!(@default $tagged_type $(, $tagged_default)?),)*)?
                };
                reader.tagged_fields(|tag, reader| {
                    $($(if tag == $tag && matches!(version, $tagged_versions) {
                        this.$tagged = $crate::Field::decode(reader)?;
                    })*)?
                    Ok(())
                })?;
                Ok(this)
            }

            #[allow(unused_variables, reason = "only some structs vary by version")]
            fn encode(&self, writer: &mut $crate::codec::Writer<'_>) {
                let version = writer.version();
                $(if structs!(@present version $(, $versions)?) {
                    match &self.$field {
                        $($(None if version < $null_from => {
                            <$type>::Some(Default::default()).encode(writer)
                        })?)?
                        value => value.encode(writer),
                    }
                })*
                $($(let $tagged = matches!(version, $tagged_versions)
                    && self.$tagged != structs!(@default $tagged_type $(, $tagged_default)?);)*)?
                writer.tag_count(0 $($(+ usize::from($tagged))*)?);
                $($(if $tagged {
                    writer.tagged_field($tag, &self.$tagged);
                })*)?
            }
        }

        #[cfg(test)]
        impl $crate::codec::sample::Sample for $name {
            #[allow(unused_variables, reason = "only some structs vary by version")]
            fn sample(seed: $crate::codec::sample::Seed) -> Self {
                let version = seed.version;
                let mut this = Self::default();
                $(if structs!(@present version $(, $versions)?) {
                    this.$field = <$type>::sample(seed.field(stringify!($field)));
                    $($(if version < $null_from {
                        this.$field.get_or_insert_default();
                    })?)?
                })*
                $($(if matches!(version, $tagged_versions) && !seed.omits($tag) {
                    this.$tagged = <$tagged_type>::sample(seed.field(stringify!($tagged)));
                })*)?
                this
            }
        }
    )*};
    (@default $type:ty) => { <$type>::default() };
    (@default $type:ty, $default:expr) => { $default };
    (@present $version:ident) => { true };
    (@present $version:ident, $versions:pat) => { matches!($version, $versions) };
}

pub(crate) use {api, structs};
