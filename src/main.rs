fn main() -> std::process::ExitCode {
    provegreen::main()
}
