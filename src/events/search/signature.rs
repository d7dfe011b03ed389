//! Which slices a text sets, and which a search reads.
//!
//! Stored segments depend on these numbers. To change one, empty the index in a migration.

use std::collections::BTreeSet;

use super::words::{Words, fold};

/// The first slices each stand for one value of a byte. They are all that narrows a search for a
/// word of one or two bytes.
const BYTE_SLICES: usize = 256;
/// A trigram is three bytes in a row, and sets two of `1 << HASH_BITS` further slices.
const HASH_BITS: u32 = 10;
/// 2⁶⁴ over the golden ratio, as in Fibonacci hashing.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

pub const SLICES: usize = BYTE_SLICES + (1 << HASH_BITS);

/// Calls `set` with each slice in which an event with this text has its bit.
pub fn for_each_slice(text: &str, mut set: impl FnMut(usize)) {
    for word in fold(text).split_whitespace() {
        slices_of(word).for_each(&mut set);
    }
}

/// The slices in which every match has its bit. Those of trigrams narrow most, and come first.
pub fn slices_to_read(words: &Words) -> Vec<usize> {
    let slices = words.folded().iter().flat_map(|word| slices_of(word));
    let distinct: BTreeSet<usize> = slices.collect();
    distinct.into_iter().rev().collect()
}

fn slices_of(word: &str) -> impl Iterator<Item = usize> {
    let of_bytes = word.bytes().map(usize::from);
    let of_trigrams = word.as_bytes().windows(3).flat_map(slices_of_trigram);
    of_bytes.chain(of_trigrams)
}

fn slices_of_trigram(trigram: &[u8]) -> [usize; 2] {
    let number = u32::from_be_bytes([0, trigram[0], trigram[1], trigram[2]]);
    let first = u64::from(number).wrapping_mul(MULTIPLIER);
    let second = first.swap_bytes().wrapping_mul(MULTIPLIER);
    [first, second].map(|hash| BYTE_SLICES + (hash >> (u64::BITS - HASH_BITS)) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_part_of_a_text_reads_only_slices_that_the_text_sets() {
        crate::base::for_all(r"[a-cA-CÄäßΣςİ\u{308} ]{1,12}|\PC{1,12}", |text| {
            let mut set = BTreeSet::new();
            for_each_slice(&text, |slice| {
                set.insert(slice);
            });
            let letters: Vec<char> = text.chars().collect();
            for part in letters.windows(letters.len().min(3)) {
                let Some(words) = Words::parse(&String::from_iter(part)) else {
                    continue;
                };
                if words.are_in(&[&text]) {
                    assert!(set.is_superset(&BTreeSet::from_iter(slices_to_read(&words))));
                }
            }
        });
    }
}
