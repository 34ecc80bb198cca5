//! The plan, the task list and the checkpoints, as they stand at the end.

use std::collections::BTreeMap;

use super::{At, LIST_LIMIT, Latest};
use crate::event::{Checkpoint, Payload, Task, TaskStatus};

#[derive(Debug, Default)]
pub struct Work {
    pub plans: Latest<String>,
    pub checkpoints: Latest<Checkpoint>,
    /// The last task list that was written whole.
    list: Latest<Vec<Task>>,
    /// The tasks that are kept one by one, in the order of their creation, with their last change.
    items: Vec<(At, Task)>,
    ids: BTreeMap<String, usize>,
}

impl Work {
    pub(super) fn take(&mut self, at: At, payload: Payload) {
        match payload {
            Payload::Plan { content } => self.plans.offer(at, content, 10),
            Payload::Checkpoint(checkpoint) if checkpoint != Checkpoint::default() => {
                self.checkpoints.offer(at, checkpoint, LIST_LIMIT)
            }
            Payload::Tasks(tasks) => self.list.offer(at, tasks, 1),
            Payload::TaskChange { id, text, status } => self.change(at, id, text, status),
            _ => {}
        }
    }

    fn change(&mut self, at: At, id: String, text: Option<String>, status: Option<TaskStatus>) {
        // A new thread numbers its tasks from 1 again.
        let is_creation = text.is_some() && status == Some(TaskStatus::Pending);
        match (self.ids.get(&id).filter(|_| !is_creation), text) {
            (Some(index), text) => {
                let (changed, task) = &mut self.items[*index];
                *changed = at;
                task.status = status.unwrap_or(task.status);
                task.text = text.unwrap_or_else(|| std::mem::take(&mut task.text));
            }
            (None, Some(text)) => {
                self.ids.insert(id, self.items.len());
                self.items.push((
                    at,
                    Task {
                        text,
                        status: status.unwrap_or_default(),
                    },
                ));
            }
            (None, None) => {}
        }
    }

    /// Returns every task with its last change. One that two agents both listed stands once, as it was last.
    pub fn tasks(&self) -> Vec<(At, &Task)> {
        let listed = self
            .list
            .last()
            .into_iter()
            .flat_map(|(at, tasks)| tasks.iter().map(move |task| (at, task)));
        let tasks: Vec<(At, &Task)> = self
            .items
            .iter()
            .map(|(at, task)| (*at, task))
            .chain(listed)
            .collect();
        let mut latest: BTreeMap<&str, At> = BTreeMap::new();
        for (at, task) in &tasks {
            latest
                .entry(&task.text)
                .and_modify(|last| *last = (*last).max(*at))
                .or_insert(*at);
        }
        tasks
            .into_iter()
            .filter(|(at, task)| latest[task.text.as_str()] == *at)
            .collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.plans.last().is_none() && self.checkpoints.last().is_none()
    }
}
