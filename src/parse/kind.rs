//! The kinds of repair, and the families that switch them on and off.

named_enum! {
    /// A group of repairs that [`Options::refuse`](crate::Options::refuse) switches together.
    pub enum Family {
        /// Other quotes than `"`, and missing or unescaped ones.
        Quotes = "quotes",
        /// Raw control characters, escapes that JSON lacks, and concatenation.
        Strings = "strings",
        /// Commas, colons, closers, comments and the like.
        Structure = "structure",
        /// Literals and numbers from other languages.
        Literals = "literals",
        /// Fences, tags and prose around the JSON.
        Surroundings = "surroundings",
        /// More than one value in an input.
        Several = "several",
        /// Input that is not plain UTF-8.
        Encoding = "encoding",
        /// Values that were converted to fit the schema, which only
        /// [`Options::coerce`](crate::Options::coerce) does.
        Coercion = "coercion",
    }
}

impl Family {
    pub(crate) fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// Declares the kinds from one table, whose descriptions are also their documentation.
macro_rules! repair_kinds {
    ($($family:ident: $($variant:ident = $name:literal, $description:literal;)+ /)+) => {
        named_enum! {
            /// What was wrong at the place of a [`Repair`](crate::Repair).
            pub enum RepairKind {
                $($(#[doc = $description] $variant = $name,)+)+
            }
        }

        impl RepairKind {
            /// The family that switches this repair on and off.
            pub fn family(self) -> Family {
                match self {
                    $($(Self::$variant)|+ => Family::$family,)+
                }
            }

            /// What was done, in a short phrase.
            pub fn description(self) -> &'static str {
                match self {
                    $($(Self::$variant => $description,)+)+
                }
            }
        }
    };
}

repair_kinds! {
    Quotes:
        SingleQuotes = "single_quotes", "single quotes or backticks became double quotes";
        CurlyQuotes = "curly_quotes", "curly quotes became straight ones";
        EscapedQuotes = "escaped_quotes", "escaped or doubled quotes around a string became plain ones";
        MismatchedQuote = "mismatched_quote", "a quote of another kind closed the string";
        UnquotedKey = "unquoted_key", "a bare key was quoted";
        UnquotedValue = "unquoted_value", "bare text became a string";
        MissingQuote = "missing_quote", "a missing opening or closing quote was added";
        InnerQuote = "inner_quote", "a quote inside a string was escaped";
        DoubtfulEnd = "doubtful_end", "the string before this was taken as closed, but may have gone on";
    /
    Strings:
        ControlCharacter = "control_character", "raw control characters in a string were escaped";
        InvalidEscape = "invalid_escape", "a backslash that starts no escape was kept as text";
        ForeignEscape = "foreign_escape", "an escape from another language was decoded";
        Concatenation = "concatenation", "strings with a plus between them were joined";
    /
    Structure:
        MissingComma = "missing_comma", "a missing comma was added";
        ExtraComma = "extra_comma", "a leading or doubled comma was removed";
        TrailingComma = "trailing_comma", "a trailing comma was removed";
        MissingColon = "missing_colon", "a missing colon was added";
        WrongSeparator = "wrong_separator", "another separator became a comma or a colon";
        MissingValue = "missing_value", "a missing value became null";
        MissingOpener = "missing_opener", "a missing opening brace was added";
        MissingCloser = "missing_closer", "a missing closer was added";
        ExtraCloser = "extra_closer", "a closer with no opener was removed";
        MismatchedCloser = "mismatched_closer", "a closer of the wrong kind was replaced";
        Ellipsis = "ellipsis", "an ellipsis was removed, and its container is open";
        Tuple = "tuple", "a tuple or set became an array";
        Comment = "comment", "a comment was removed";
        UnicodeSpace = "unicode_space", "a space that JSON does not allow was removed";
        StrayText = "stray_text", "text that fits nowhere was removed";
        DuplicateKey = "duplicate_key", "an object has a key twice, and may be two that ran together";
    /
    Literals:
        ForeignLiteral = "foreign_literal", "a Python or JavaScript literal became JSON's";
        ForeignNumber = "foreign_number", "a number was respelled as JSON";
        LeadingZeros = "leading_zeros", "digits with leading zeros became a string";
        NotFinite = "not_finite", "NaN or an infinity became null";
        Wrapper = "wrapper", "a call or parentheses around a value were removed";
    /
    Surroundings:
        Fence = "fence", "a Markdown fence was removed";
        Tag = "tag", "a tool-call tag or special token was removed";
        Reasoning = "reasoning", "reasoning was removed, with any drafts in it";
        Prose = "prose", "text around the JSON was removed";
        Continuation = "continuation", "text that looks like more of the value was removed";
    /
    Several:
        RepeatedValue = "repeated_value", "an exact repeat of the value was removed";
        OtherValue = "other_value", "a different value was set aside";
    /
    Encoding:
        Bom = "bom", "a byte order mark was removed";
        Utf16 = "utf16", "UTF-16 was read as such";
        InvalidUtf8 = "invalid_utf8", "a byte that is not UTF-8 was read as Windows-1252";
    /
    Coercion:
        Coerced = "coerced", "a value was converted to what the schema asks for";
    /
}
