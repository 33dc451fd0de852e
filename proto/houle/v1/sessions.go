package houlev1

// IsConversation says whether a session is a chat or a terminal.
func (s *SessionSpec) IsConversation() bool {
	return s.GetMode() == SessionMode_SESSION_MODE_CHAT || s.GetMode() == SessionMode_SESSION_MODE_TERMINAL
}

// Named returns the choice of an agent by its name.
func Named(agent string) *AgentChoice { return &AgentChoice{Choice: &AgentChoice_Name{Name: agent}} }

// Commanded returns the choice of a shell command as the agent.
func Commanded(command string) *AgentChoice {
	return &AgentChoice{Choice: &AgentChoice_Command{Command: command}}
}
