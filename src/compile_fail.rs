//! What must not compile. These are documentation tests, which can name only what is public; the
//! re-exports here are for them alone, and are no part of the crate's interface.
//!
//! Each case differs in one place from this, which compiles:
//!
//! ```no_run
//! use switchboard::compile_fail::*;
//!
//! async fn write<M: Mutation>(node: Node, permit: Permit, mutation: M) {
//!     permit.run(node, mutation).await;
//! }
//!
//! async fn compose<M: Mutation>(node: Node, tx: &Tx, authority: Authority, mutation: M) {
//!     mutation.apply(node, tx, &authority).await;
//!     tx.execute("DELETE FROM todos", &[]).await;
//!     authority.endpoint().save(tx).await;
//! }
//!
//! async fn checked(node: Node, check: impl Authorize) {
//!     node.db.write(check, async |tx, _| tx.now().await).await;
//! }
//!
//! async fn read(node: Node) {
//!     node.db.read(async |reader| reader.now().await).await;
//! }
//! ```
//!
//! # A write with no authority
//!
//! A write job cannot leave its check out:
//!
//! ```compile_fail,E0061
//! # use switchboard::compile_fail::*;
//! async fn checked(node: Node) {
//!     node.db.write(async |tx, _| tx.now().await).await;
//! }
//! ```
//!
//! A permit, which was checked before the transaction, is not an authority:
//!
//! ```compile_fail,E0308
//! # use switchboard::compile_fail::*;
//! async fn compose<M: Mutation>(node: Node, tx: &Tx, permit: Permit, mutation: M) {
//!     mutation.apply(node, tx, &permit).await;
//! }
//! ```
//!
//! Nor can an authority be made from one:
//!
//! ```compile_fail,E0423
//! # use switchboard::compile_fail::*;
//! async fn compose<M: Mutation>(node: Node, tx: &Tx, permit: Permit, mutation: M) {
//!     mutation.apply(node, tx, &Authority(permit)).await;
//! }
//! ```
//!
//! # A write through a read handle
//!
//! ```compile_fail,E0599
//! # use switchboard::compile_fail::*;
//! async fn read(node: Node) {
//!     node.db.read(async |reader| reader.execute("DELETE FROM todos", &[]).await).await;
//! }
//! ```
//!
//! A store's function that writes cannot be given one either:
//!
//! ```compile_fail,E0308
//! # use switchboard::compile_fail::*;
//! async fn compose(reader: &Reader, authority: Authority) {
//!     authority.endpoint().save(reader).await;
//! }
//! ```

pub use crate::{
    access::{Authority, Mutation, Permit},
    db::{Authorize, Reader, Tx},
    node::Node,
};
