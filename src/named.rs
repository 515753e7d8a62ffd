//! Public enums whose variants have a fixed name in reports.

/// The error of parsing one of this crate's enums from a name that it does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected one of {}, not {given:?}", names.join(", "))]
pub struct NameError {
    given: String,
    names: &'static [&'static str],
}

impl NameError {
    pub(crate) fn new(given: &str, names: &'static [&'static str]) -> Self {
        Self { given: given.into(), names }
    }
}

/// Declares a `#[non_exhaustive]` enum with `ALL`, `as_str`, `Display`, `FromStr` and `Serialize`.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$doc:meta])* $variant:ident = $text:literal,)+
    }) => {
        #[cfg_attr(test, derive(ts_rs::TS))]
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* #[cfg_attr(test, ts(rename = $text))] $variant,)+
        }

        impl $name {
            /// Every variant, in the order of their declaration.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// The name that reports and flags use. [`str::parse`] reads it back.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::json::ToJson for $name {
            #[inline]
            fn write(&self, out: &mut String) {
                // No name needs an escape.
                out.push_str(match self {
                    $(Self::$variant => concat!('"', $text, '"'),)+
                });
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::named::NameError;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                match name {
                    $($text => Ok(Self::$variant),)+
                    _ => Err($crate::named::NameError::new(name, &[$($text,)+])),
                }
            }
        }
    };
}
