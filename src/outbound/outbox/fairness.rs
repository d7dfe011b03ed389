//! How a node shares its calls among destinations.

use std::collections::HashMap;

const CALLS_PER_DESTINATION: usize = 8;

/// With this many calls open, each destination may have only one, which spares the node's sockets.
const CROWDED: usize = 256;

/// The calls that a node has open, by destination.
#[derive(Debug, Default)]
pub(super) struct Shares<'a> {
    open: HashMap<&'a str, usize>,
    total: usize,
}

impl<'a> Shares<'a> {
    /// `open_calls` names the destination of each open call.
    pub fn new(open_calls: impl IntoIterator<Item = &'a str>) -> Self {
        let mut shares = Self::default();
        for destination in open_calls {
            *shares.open.entry(destination).or_default() += 1;
            shares.total += 1;
        }
        shares
    }

    /// Returns how many more calls `destination` may start, and counts them towards the total.
    pub fn allot(&mut self, destination: &str) -> usize {
        let share = if self.total < CROWDED {
            CALLS_PER_DESTINATION
        } else {
            1
        };
        let open = self.open.get(destination).copied().unwrap_or(0);
        let allotted = share.saturating_sub(open);
        self.total += allotted;
        allotted
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn a_slow_destination_uses_up_only_its_own_share() {
        let mut shares = Shares::new(repeat_n("slow", 8).chain(repeat_n("busy", 3)));
        assert_eq!(shares.allot("slow"), 0);
        assert_eq!(shares.allot("busy"), 5);
        assert_eq!(shares.allot("idle"), 8);
    }

    #[test]
    fn a_crowded_node_still_gives_each_destination_one_call() {
        let mut shares = Shares::new(repeat_n("slow", CROWDED - 2).chain(["busy"]));
        assert_eq!(shares.allot("first"), 8);
        assert_eq!(shares.allot("second"), 1);
        assert_eq!(shares.allot("busy"), 0);
    }
}
