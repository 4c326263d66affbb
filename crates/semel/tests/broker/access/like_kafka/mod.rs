mod administration;
mod every_api;
mod hiding;
mod walk;
