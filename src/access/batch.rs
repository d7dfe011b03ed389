//! Runs claims and completions in batches.
//!
//! Those of one credential that overlap share a transaction, its lock and its check of the
//! credential. A batch is one job with one [`Authority`], so all of it commits before a revocation
//! or sees it. Its rows are locked in the same round trip as that check, so a batch of any size
//! takes two round trips: one to check and read, and one to write and commit.

use futures_util::future::join;

use super::{
    authority::{Authority, EndpointCheck},
    endpoint::Endpoint,
    mutation::Mutation,
    permit::{Holder, Permit},
};
use crate::{
    base::{EndpointId, Result},
    db::{Authorize, Tx},
    node::{Batchable, Batches, Node},
};

/// A mutation whose usual case can be applied to several at once.
///
/// A batch must not wait for any row or subject, since it holds the locks of several calls in no
/// agreed order.
pub trait BatchMutation: Mutation + Clone + Sync {
    type Rows: Send;

    /// Mutations share a batch only if they have the same name, and one that has none is left to
    /// [`Mutation::apply`]. This is asked again of the endpoint as it is under the batch's lock.
    fn batch_name<'a>(&'a self, endpoint: &'a Endpoint) -> Option<&'a str>;

    /// Locks and reads the rows that `batch` will change. The credential's check has not been
    /// answered yet, so this must write nothing.
    fn lock_rows(
        batch: &[Self],
        name: &str,
        tx: &Tx,
        endpoint_id: &EndpointId,
    ) -> impl Future<Output = Result<Self::Rows>> + Send;

    /// Returns the outputs in the order of `batch`. A mutation that is given none is left to
    /// [`Mutation::apply`]. `authority` has the MCP session of only one of the calls.
    fn apply_all(
        batch: Vec<Self>,
        name: &str,
        rows: Self::Rows,
        node: Node,
        tx: &Tx,
        authority: &Authority,
    ) -> impl Future<Output = Result<Vec<Option<Self::Output>>>> + Send;
}

impl Permit {
    /// Like [`Self::run`], but overlapping calls of one credential and verb may share a job.
    pub async fn run_batched<M: BatchMutation>(
        &self,
        node: Node,
        mutation: M,
    ) -> Result<M::Output> {
        // A todo token has one todo, and is checked again once that is locked.
        if let Holder::Agent { caller, verb } = &self.holder
            && caller.todo_id.is_none()
            && let Some(name) = mutation.batch_name(self.endpoint())
        {
            let full_name = format!("{} {verb} {name}", caller.credential_id);
            let call = Permitted {
                node,
                permit: self.clone(),
                name: name.to_owned(),
                mutation: mutation.clone(),
            };
            let batches: &Batches<Permitted<M>> = node.cache();
            if let Some(output) = batches.run(&full_name, call).await? {
                return Ok(output);
            }
        }
        self.run(node, mutation).await
    }
}

#[derive(Clone)]
struct Permitted<M> {
    node: Node,
    permit: Permit,
    name: String,
    mutation: M,
}

impl<M: BatchMutation> Batchable for Permitted<M> {
    /// `None` if the mutation is left to [`Mutation::apply`].
    type Output = Option<M::Output>;

    async fn run_alone(self) -> Result<Self::Output> {
        let mut outputs = apply_all(vec![self]).await?;
        Ok(outputs.pop().flatten())
    }

    async fn run_together(batch: Vec<Self>) -> Result<Vec<Option<Self::Output>>> {
        let outputs = apply_all(batch).await?;
        Ok(outputs.into_iter().map(Some).collect())
    }
}

async fn apply_all<M: BatchMutation>(calls: Vec<Permitted<M>>) -> Result<Vec<Option<M::Output>>> {
    let node = calls[0].node;
    let batch = Batch {
        permit: calls[0].permit.clone(),
        name: calls[0].name.clone(),
        mutations: calls.into_iter().map(|call| call.mutation).collect(),
    };
    let job = async move |tx: &Tx, checked: CheckedBatch<M>| checked.apply(node, tx).await;
    node.db.write(batch, job).await
}

struct Batch<M> {
    permit: Permit,
    name: String,
    mutations: Vec<M>,
}

impl<M: BatchMutation> Authorize for Batch<M> {
    type Authority = CheckedBatch<M>;

    async fn authorize(self, tx: &Tx) -> Result<CheckedBatch<M>> {
        let endpoint_id = self.permit.endpoint().id.clone();
        let check = EndpointCheck {
            permit: self.permit,
            lock: M::LOCK,
            other_endpoints: Vec::new(),
        };
        // The check is started first, so the endpoint is locked before any row is.
        let lock_rows = M::lock_rows(&self.mutations, &self.name, tx, &endpoint_id);
        let (authority, rows) = join(check.authorize(tx), lock_rows).await;
        Ok(CheckedBatch {
            authority: authority?,
            rows: rows?,
            name: self.name,
            mutations: self.mutations,
        })
    }
}

struct CheckedBatch<M: BatchMutation> {
    authority: Authority,
    name: String,
    mutations: Vec<M>,
    rows: M::Rows,
}

impl<M: BatchMutation> CheckedBatch<M> {
    async fn apply(self, node: Node, tx: &Tx) -> Result<Vec<Option<M::Output>>> {
        let authority = &self.authority;
        let name = self.name.as_str();
        let still_belongs = |mutation: &M| mutation.batch_name(authority.endpoint()) == Some(name);
        if !self.mutations.iter().all(still_belongs) {
            return Ok(Vec::new());
        }
        M::apply_all(self.mutations, name, self.rows, node, tx, authority).await
    }
}
