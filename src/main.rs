fn main() -> std::process::ExitCode {
    endbase_cli::main()
}
