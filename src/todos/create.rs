//! Making a todo from an event that has been admitted.

use super::{
    change,
    life::Life,
    notices::{self, Cause},
    store::rows,
    todo::{About, Head, Todo},
};
use crate::{
    access::Endpoint,
    base::{EventId, Result, TodoId},
    db::{Signal, Tx},
    node::{Node, Stat},
};

#[derive(Debug, Clone)]
pub struct NewTodo {
    pub queue: String,
    pub event_id: EventId,
    pub title: String,
    pub about: About,
}

impl NewTodo {
    /// The caller has locked `endpoint`, and checked that it is active and has the queue.
    pub async fn insert(self, node: Node, tx: &Tx, endpoint: &Endpoint) -> Result<Todo> {
        let head = Head {
            id: TodoId::mint(),
            endpoint_id: endpoint.id.clone(),
            queue: self.queue,
            event_id: self.event_id,
            about: self.about,
            title: self.title,
            created_at: endpoint.now,
        };
        let todo = Todo::new(head, Life::new(endpoint.now));
        rows::insert(tx, &todo).await?;

        change::count(node, tx, Stat::Created, endpoint, &todo.head.queue);
        tx.wake(Signal::Ready(endpoint.id.clone()));
        notices::ready(tx, endpoint, &todo, Cause::Created).await?;
        Ok(todo)
    }
}
