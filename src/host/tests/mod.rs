mod install;
mod plugin;
mod settings;
