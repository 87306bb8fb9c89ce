mod guard;
mod install;
mod plugin;
mod settings;
