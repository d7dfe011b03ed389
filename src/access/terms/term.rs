//! What a declaration says about one term.

use serde_json::Value;

use super::format::Format;
use crate::{
    access::{Family, Grant, Verb},
    base::Result,
};

/// The part of the form in which a term stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Ceiling,
    Lifetime,
    Budgets,
    Todos,
    Admin,
    Forge,
}

#[derive(Debug)]
pub struct Term {
    /// Its name in the stored record, in answers and in history.
    pub field: &'static str,
    /// Its flag on `endpoint vend` and `endpoint edit`, without the dashes.
    pub flag: &'static str,
    /// What people call it, in the form and in `endpoint show`.
    pub label: &'static str,
    /// One sentence for the API's schema, `--help` and the form.
    pub help: &'static str,
    pub format: Format,
    /// What holds while it is not set, such as "no limit". A difference shows these words, so that
    /// removing a limit cannot read as a narrowing. Where a standard value holds, write it as in
    /// "5m (default)".
    pub unset: &'static str,
    /// Optional in a declaration.
    pub section: Section,
    /// Optional in a declaration: the verb without which the term has no effect.
    pub verb: Option<Verb>,
    /// Optional in a declaration: the family without any of whose verbs the term has no effect.
    pub family: Option<Family>,
    /// Optional in a declaration: its name in a request, if that is not `field`.
    pub request_field: Option<&'static str>,
    /// Gives the default of its type, which is what is stored while it is not set.
    pub(super) unset_value: fn() -> Value,
}

/// Turns declarations into the struct `Terms` and the table `TERMS`.
macro_rules! declare_terms {
    ($(
        $(#[$attribute:meta])*
        $field:ident: $stored:ty {
            flag: $flag:literal,
            label: $label:literal,
            help: $help:literal,
            format: $format:expr,
            unset: $unset:literal,
            $($optional:ident: $value:expr,)*
        }
    )*) => {
        /// An endpoint's terms, as they are stored and shown.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        // A record that was stored before a term was declared has that term unset.
        #[serde(default)]
        #[schemars(!default)]
        pub struct Terms {
            pub queues: Vec<String>,
            pub verbs: Grant,
            $(
                #[doc = $help]
                $(#[$attribute])*
                pub $field: $stored,
            )*
        }

        /// Every term but the queues and the grant, which have flags and fields of their own.
        pub const TERMS: &[Term] = &[$(
            Term {
                field: stringify!($field),
                flag: $flag,
                label: $label,
                help: $help,
                format: $format,
                unset: $unset,
                unset_value: || json::value(&<$stored>::default()),
                $($optional: $value,)*
                ..Term::BLANK
            },
        )*];
    };
}

pub(super) use declare_terms;

impl Term {
    /// Supplies the parts that a declaration may leave out.
    pub(super) const BLANK: Self = Self {
        field: "",
        flag: "",
        label: "",
        help: "",
        format: Format::Switch,
        unset: "",
        section: Section::Todos,
        verb: None,
        family: None,
        request_field: None,
        unset_value: Value::default,
    };

    pub fn request_name(&self) -> &'static str {
        self.request_field.unwrap_or(self.field)
    }

    pub fn unset_value(&self) -> Value {
        (self.unset_value)()
    }

    pub fn is_unset(&self, value: &Value) -> bool {
        value.is_null() || *value == self.unset_value()
    }

    /// Whether `null` in a request unsets the term. For other terms it means "not given".
    pub fn is_nullable(&self) -> bool {
        self.unset_value().is_null()
    }

    /// Whether the term has any effect on an endpoint with this grant.
    pub fn applies_to(&self, verbs: Grant) -> bool {
        self.verb.is_none_or(|verb| verbs.has(verb))
            && self.family.is_none_or(|family| verbs.has_any(family))
    }

    /// The value that holds while the term is unset, if that is a value and not the lack of one.
    pub fn standard_value(&self) -> Option<&'static str> {
        self.unset.strip_suffix(" (default)")
    }

    /// The word that help offers for unsetting the term.
    pub fn reset_word(&self) -> &'static str {
        match self.format {
            Format::Lifetime => "never",
            Format::Switch => "no",
            // In these, `none` can be a value: a choice, or the empty list.
            Format::Choice { .. } => "default",
            format if format.is_list() && self.is_nullable() => "default",
            _ if self.standard_value().is_some() => "default",
            _ => "none",
        }
    }

    /// Reads what a person typed into the value that the API takes. A list may be given in several
    /// pieces, as by a repeated flag.
    pub fn parse<S: AsRef<str>>(&self, pieces: &[S]) -> Result<Value> {
        let pieces: Vec<&str> = pieces.iter().map(|piece| piece.as_ref().trim()).collect();
        if let [word] = pieces[..]
            && self.is_reset_by(word)
        {
            return Ok(self.unset_value());
        }
        self.format.parse(&pieces)
    }

    fn is_reset_by(&self, word: &str) -> bool {
        let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
        if self.format.is_list() {
            // Any other word could be the name of an endpoint.
            return is_among(&[self.reset_word()]);
        }
        is_among(&["none", "default", "never"]) && !is_among(self.format.choices())
    }

    pub fn check_bounds(&self, value: &Value) -> Result<()> {
        if value.is_null() {
            return Ok(());
        }
        self.format
            .check_bounds(value)
            .map_err(|error| error.in_field(self.request_name()))
    }

    /// Writes a stored value as it would be typed. An unset one is blank.
    pub fn write(&self, value: &Value) -> String {
        if self.is_unset(value) {
            return String::new();
        }
        self.format.write(value)
    }

    /// Says a stored value in words.
    pub fn describe(&self, value: &Value) -> String {
        if self.is_unset(value) {
            return self.unset.into();
        }
        self.format.write(value)
    }

    pub fn describe_change(&self, before: &Value, after: &Value) -> String {
        format!("{} → {}", self.describe(before), self.describe(after))
    }
}
