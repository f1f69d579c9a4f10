//! The flag that every command with a verdict takes.

use endbase_study::FiftyMoveRule;

// A doc comment here would replace the help of the command that takes the flag.
#[derive(clap::Args, Clone, Copy)]
pub struct RuleFlag {
    /// Judge as studies and correspondence chess do: a win may take any number of moves
    #[arg(long)]
    no_fifty_move_rule: bool,
}

impl RuleFlag {
    pub fn get(self) -> FiftyMoveRule {
        match self.no_fifty_move_rule {
            true => FiftyMoveRule::Ignored,
            false => FiftyMoveRule::Applies,
        }
    }
}
