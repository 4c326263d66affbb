//! Runs tasks one step at a time, in an order drawn from the seed. Time passes only when all of them wait.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    future::poll_fn,
    pin::{Pin, pin},
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use fastrand::Rng;
use parking_lot::Mutex;

type TaskNumber = u64;
type ReadyTasks = Arc<Mutex<BTreeSet<TaskNumber>>>;

/// Shared by the tasks of one process. None of them takes another step once it has ended.
#[derive(Clone, Default)]
pub struct Life(Rc<Cell<bool>>);

impl Life {
    pub fn end(&self) {
        self.0.set(true);
    }

    pub fn has_ended(&self) -> bool {
        self.0.get()
    }
}

struct Task {
    future: Pin<Box<dyn Future<Output = ()>>>,
    waker: Waker,
    life: Life,
}

struct TaskWaker(TaskNumber, ReadyTasks);

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.1.lock().insert(self.0);
    }
}

pub struct Runtime {
    now_ms: Cell<i64>,
    random: RefCell<Rng>,
    tasks: RefCell<BTreeMap<TaskNumber, Task>>,
    ready: ReadyTasks,
    timers: RefCell<BTreeMap<(i64, u64), Waker>>,
    last_number: Cell<u64>,
}

impl Runtime {
    pub fn new(seed: u64, now_ms: i64) -> Self {
        Self {
            now_ms: now_ms.into(),
            random: Rng::with_seed(seed).into(),
            tasks: RefCell::default(),
            ready: ReadyTasks::default(),
            timers: RefCell::default(),
            last_number: 0.into(),
        }
    }

    pub fn now_ms(&self) -> i64 {
        self.now_ms.get()
    }

    pub fn fork_random(&self) -> Rng {
        self.random.borrow_mut().fork()
    }

    /// Higher than any before it.
    pub fn next_number(&self) -> u64 {
        self.last_number.update(|number| number + 1);
        self.last_number.get()
    }

    pub fn spawn(&self, life: &Life, future: impl Future<Output = ()> + 'static) {
        let number = self.next_number();
        let waker = Waker::from(Arc::new(TaskWaker(number, self.ready.clone())));
        waker.wake_by_ref();
        self.tasks.borrow_mut().insert(number, Task { future: Box::pin(future), waker, life: life.clone() });
    }

    /// Polls one task, or else moves the clock to the next timer.
    pub fn step(&self) {
        let Some(number) = self.take_ready() else {
            let (due_ms, _) = *self.timers.borrow().keys().next().expect("some task waits for a timer");
            self.now_ms.set(due_ms);
            return self.timers.borrow().range(..(due_ms + 1, 0)).for_each(|(_, waker)| waker.wake_by_ref());
        };
        let task = self.tasks.borrow_mut().remove(&number);
        if let Some(mut task) = task.filter(|task| !task.life.has_ended())
            && task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_pending()
        {
            self.tasks.borrow_mut().insert(number, task);
        }
    }

    fn take_ready(&self) -> Option<TaskNumber> {
        let mut ready = self.ready.lock();
        let position = self.random.borrow_mut().choice(0..ready.len())?;
        let number = *ready.iter().nth(position)?;
        ready.take(&number)
    }

    /// Frees the tasks whose life has ended.
    pub fn reap(&self) {
        let ended: Vec<_> = self.tasks.borrow_mut().extract_if(.., |_, task| task.life.has_ended()).collect();
        drop(ended);
    }

    pub fn stop_all(&self) {
        drop(self.tasks.take());
    }

    /// Even with no time to wait, other tasks may run first.
    pub async fn sleep(&self, duration_ms: i64) {
        let timer = Timer { runtime: self, key: (self.now_ms().saturating_add(duration_ms), self.next_number()) };
        let mut has_yielded = false;
        poll_fn(|context| {
            if self.now_ms() < timer.key.0 {
                self.timers.borrow_mut().insert(timer.key, context.waker().clone());
            } else if has_yielded {
                return Poll::Ready(());
            } else {
                context.waker().wake_by_ref();
            }
            has_yielded = true;
            Poll::Pending
        })
        .await;
    }

    pub async fn timeout<T>(&self, duration_ms: i64, future: impl Future<Output = T>) -> Option<T> {
        let (mut future, mut alarm) = (pin!(future), pin!(self.sleep(duration_ms)));
        poll_fn(|context| match future.as_mut().poll(context) {
            Poll::Ready(output) => Poll::Ready(Some(output)),
            Poll::Pending => alarm.as_mut().poll(context).map(|()| None),
        })
        .await
    }
}

struct Timer<'a> {
    runtime: &'a Runtime,
    key: (i64, u64),
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.runtime.timers.borrow_mut().remove(&self.key);
    }
}
