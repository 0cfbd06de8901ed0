#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn print(self, mut command: clap::Command) {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "tenantry", &mut script);
        crate::terminal::say!("{}", String::from_utf8_lossy(&script));
    }
}
