//! Sets of verbs: the default, the presets, and how a written list becomes one.

use std::{borrow::Cow, collections::BTreeMap, fmt, ops};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Family, Verb};
use crate::base::{
    Error, Result,
    text::{entries, nearest, quoted},
};

/// Empty means nothing is allowed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Verb>", into = "Vec<Verb>")]
pub struct Grant(u64);

crate::db::json_columns!(Grant);

impl Grant {
    /// What an endpoint gets when nobody asks for more: enough to drain its own queues.
    pub fn standard() -> Self {
        Self::family(Family::Todo) | Self::family(Family::Lease)
    }

    /// The most that a todo token may hold.
    pub fn for_one_todo() -> Self {
        Self::from_iter([
            Verb::GetTodo,
            Verb::Complete,
            Verb::Fail,
            Verb::Release,
            Verb::Heartbeat,
        ])
    }

    pub fn family(family: Family) -> Self {
        Verb::ALL
            .iter()
            .copied()
            .filter(|verb| verb.family() == family)
            .collect()
    }

    /// Notify-hook verbs are in none: they make the server call out, so they are granted by name.
    pub fn presets() -> [(&'static str, Self); 3] {
        let admin = Self::family(Family::WebhookAdmin);
        [
            ("todo", Self::family(Family::Todo)),
            ("webhook-admin", admin),
            ("all", Self::standard() | admin),
        ]
    }

    /// Reads lists of verbs and presets. It refuses whatever it would otherwise have to leave out.
    pub fn resolve<S: AsRef<str>>(lists: &[S]) -> Result<Self> {
        let grant = entries(lists).try_fold(Self::default(), |grant, word| {
            Ok::<_, Error>(grant | Self::named(word)?)
        })?;
        if grant.is_empty() {
            return Err(Error::invalid(format!(
                "the verb list names no verb; name some, or a preset: {}",
                preset_names()
            )));
        }
        Ok(grant)
    }

    fn named(word: &str) -> Result<Self> {
        let known = || {
            Verb::ALL
                .iter()
                .map(|verb| (verb.name(), Self::from_iter([*verb])))
                .chain(Self::presets())
        };
        known()
            .find(|(name, _)| name.eq_ignore_ascii_case(word))
            .map(|(_, grant)| grant)
            .ok_or_else(|| {
                let guess = nearest(&word.to_lowercase(), known().map(|(name, _)| name))
                    .unwrap_or_default();
                Error::invalid(format!(
                    "unknown verb {}; did you mean {guess}? The presets are {}",
                    quoted(word),
                    preset_names()
                ))
            })
    }

    pub fn has(self, verb: Verb) -> bool {
        self.0 >> verb as u8 & 1 == 1
    }

    pub fn has_any(self, family: Family) -> bool {
        !(self & Self::family(family)).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// In canonical order.
    pub fn iter(self) -> impl Iterator<Item = Verb> {
        Verb::ALL
            .iter()
            .copied()
            .filter(move |verb| self.has(*verb))
    }

    pub fn names(self) -> Vec<String> {
        self.iter().map(|verb| verb.to_string()).collect()
    }

    /// `10`, or `33 (19 webhook-admin, 4 notify-hook)`.
    pub fn headline(self) -> String {
        let risky = self
            .risky_families()
            .map(|family| format!("{} {family}", (self & Self::family(family)).len()));
        match risky.collect::<Vec<_>>().join(", ") {
            risky if risky.is_empty() => self.len().to_string(),
            risky => format!("{} ({risky})", self.len()),
        }
    }

    /// The families held that come with a warning.
    pub fn risky_families(self) -> impl Iterator<Item = Family> {
        Family::VARIANTS
            .iter()
            .copied()
            .filter(move |family| family.warning().is_some() && self.has_any(*family))
    }
}

fn preset_names() -> String {
    Grant::presets().map(|(name, _)| name).join(", ")
}

impl FromIterator<Verb> for Grant {
    fn from_iter<I: IntoIterator<Item = Verb>>(verbs: I) -> Self {
        Self(
            verbs
                .into_iter()
                .fold(0, |bits, verb| bits | 1 << verb as u8),
        )
    }
}

impl From<Vec<Verb>> for Grant {
    fn from(verbs: Vec<Verb>) -> Self {
        Self::from_iter(verbs)
    }
}

impl From<Grant> for Vec<Verb> {
    fn from(grant: Grant) -> Self {
        grant.iter().collect()
    }
}

impl ops::BitOr for Grant {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ops::BitAnd for Grant {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl ops::Sub for Grant {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The comma-separated form that [`Grant::resolve`] reads.
impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join(","))
    }
}

impl fmt::Debug for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl JsonSchema for Grant {
    fn schema_name() -> Cow<'static, str> {
        "Grant".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<Verb>::json_schema(generator)
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Catalogue {
    pub verbs: Vec<Listed>,
    pub presets: BTreeMap<&'static str, Grant>,
    pub default: Grant,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
    pub name: Verb,
    pub family: Family,
    pub summary: &'static str,
}

pub fn catalogue() -> Catalogue {
    let verbs = Verb::ALL
        .iter()
        .map(|&name| Listed {
            name,
            family: name.family(),
            summary: name.summary(),
        })
        .collect();
    Catalogue {
        verbs,
        presets: Grant::presets().into(),
        default: Grant::standard(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_is_29_verbs_with_the_admin_family_in_one_slice_and_no_notify_hook() {
        let mut families: Vec<_> = Grant::resolve(&["all"])
            .unwrap()
            .iter()
            .map(Verb::family)
            .collect();
        assert_eq!(
            (Verb::ALL.len(), families.len(), Grant::standard().len()),
            (33, 29, 10)
        );
        families.dedup();
        assert_eq!(
            families,
            [Family::Todo, Family::WebhookAdmin, Family::Lease]
        );
    }

    #[test]
    fn a_list_reads_the_same_however_it_is_typed() {
        let typed = Grant::resolve(&[" Complete , CLAIM,claim,", "get_todo"]).unwrap();
        assert_eq!(typed.to_string(), "get_todo,claim,complete");
    }

    #[test]
    fn nothing_narrows_silently() {
        let error = Grant::resolve(&["claim,complet"]).unwrap_err().message();
        assert!(
            ["\"complet\"", "mean complete?", "todo, webhook-admin, all"]
                .iter()
                .all(|part| error.contains(part)),
            "{error}"
        );
        assert!(
            ["", ",", " , "]
                .iter()
                .all(|list| Grant::resolve(&[list]).is_err())
        );
    }

    #[test]
    fn any_list_is_refused_or_grants_just_what_it_names() {
        crate::base::for_all(
            "([ ,]{0,3}(claim|CLAIM_next|fail|replay_webhook_event|\\PC{0,90})){0,4}",
            |list| {
                let named = |verb: Verb| {
                    list.split(',')
                        .any(|entry| entry.trim().eq_ignore_ascii_case(verb.name()))
                };
                if let Ok(grant) = Grant::resolve(&[&list]) {
                    assert!(Verb::ALL.iter().all(|&verb| grant.has(verb) == named(verb)));
                }
            },
        );
    }
}
