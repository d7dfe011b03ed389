//! The five verbs that write, and the life of their actions.

mod approval;
mod desk;
mod diffs;
mod exclusive_labels;
mod hijack;
mod life;
mod once;
mod trouble;
mod verbs;
