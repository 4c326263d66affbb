//! Runs tasks one step at a time, in an order drawn from the seed. Time passes only when all of them wait.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::poll_fn,
    pin::{Pin, pin},
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use fastrand::Rng;
use parking_lot::Mutex;

/// A task's place among all. A later task takes it over, and may then be woken for nothing.
type Slot = usize;
type ReadySlots = Arc<Mutex<Vec<Slot>>>;

/// Shared by the tasks of one process: the time until which none of them takes a step.
#[derive(Clone, Default)]
pub struct Life(Rc<Cell<i64>>);

impl Life {
    pub fn end(&self) {
        self.pause_until(i64::MAX);
    }

    pub fn pause_until(&self, until_ms: i64) {
        self.0.update(|earlier_ms| earlier_ms.max(until_ms));
    }

    pub fn has_ended(&self) -> bool {
        self.0.get() == i64::MAX
    }

    pub fn is_running(&self, now_ms: i64) -> bool {
        self.0.get() <= now_ms
    }
}

struct Task {
    future: Pin<Box<dyn Future<Output = ()>>>,
    waker: Waker,
    life: Life,
}

struct TaskWaker(Slot, ReadySlots);

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut ready = self.1.lock();
        if !ready.contains(&self.0) {
            ready.push(self.0);
        }
    }
}

pub struct Runtime {
    now_ms: Cell<i64>,
    random: RefCell<Rng>,
    tasks: RefCell<Vec<Option<Task>>>,
    free_slots: RefCell<Vec<Slot>>,
    ready: ReadySlots,
    timers: RefCell<BTreeMap<(i64, u64), Waker>>,
    last_number: Cell<u64>,
}

impl Runtime {
    pub fn new(seed: u64, now_ms: i64) -> Self {
        Self {
            now_ms: now_ms.into(),
            random: Rng::with_seed(seed).into(),
            tasks: RefCell::default(),
            free_slots: RefCell::default(),
            ready: ReadySlots::default(),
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
        let mut tasks = self.tasks.borrow_mut();
        let slot = self.free_slots.borrow_mut().pop().unwrap_or_else(|| {
            tasks.push(None);
            tasks.len() - 1
        });
        let waker = Waker::from(Arc::new(TaskWaker(slot, self.ready.clone())));
        waker.wake_by_ref();
        tasks[slot] = Some(Task { future: Box::pin(future), waker, life: life.clone() });
    }

    /// Polls one task, or else moves the clock to the next timer.
    pub fn step(&self) {
        let Some(slot) = self.take_ready() else { return self.pass_time() };
        let Some(mut task) = self.tasks.borrow_mut()[slot].take() else { return };
        let is_over = if task.life.has_ended() {
            true
        } else if task.life.is_running(self.now_ms()) {
            task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_ready()
        } else {
            self.wake_at(task.life.0.get(), &task.waker);
            false
        };
        if is_over { self.free_slots.borrow_mut().push(slot) } else { self.tasks.borrow_mut()[slot] = Some(task) }
    }

    fn take_ready(&self) -> Option<Slot> {
        let mut ready = self.ready.lock();
        let position = self.random.borrow_mut().choice(0..ready.len())?;
        Some(ready.swap_remove(position))
    }

    fn pass_time(&self) {
        let mut timers = self.timers.borrow_mut();
        let (due_ms, _) = *timers.keys().next().expect("some task waits for a timer");
        self.now_ms.set(due_ms);
        while let Some(timer) = timers.first_entry().filter(|timer| timer.key().0 == due_ms) {
            timer.remove().wake();
        }
    }

    /// Has the tasks whose life has ended freed before any time passes.
    pub fn reap(&self) {
        let tasks = self.tasks.borrow();
        tasks.iter().flatten().filter(|task| task.life.has_ended()).for_each(|task| task.waker.wake_by_ref());
    }

    pub fn stop_all(&self) {
        drop(self.tasks.take());
    }

    /// Cheaper than a sleep that another task cuts short.
    pub fn wake_at(&self, due_ms: i64, waker: &Waker) {
        if due_ms <= self.now_ms() {
            return waker.wake_by_ref();
        }
        self.timers.borrow_mut().insert((due_ms, self.next_number()), waker.clone());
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
        if self.runtime.now_ms() < self.key.0 {
            self.runtime.timers.borrow_mut().remove(&self.key);
        }
    }
}
