package mcp

// A role is the kind of session that calls. It decides which tools are listed; the services decide what is allowed.
type role byte

const (
	// teammate is a chat, a scheduled prompt, or an agent that a person started themselves.
	teammate role = 1 << iota
	// worker does one task of a run.
	worker
	// drafter works on one plan or ticket.
	drafter

	anyone = teammate | worker | drafter
)

// tool is a set of actions. One with a single, nameless action takes no "action" argument.
type tool struct {
	name, about string
	actions     []action
}

// action is an RPC. Its request's fields are the arguments, so a rule is never written here.
type action struct {
	name   string
	roles  role
	method string
	// fields are paths in the request, each an argument under its last name or as "argument=path".
	// "path:JSON" is no argument, but a fixed value.
	fields string
	about  string
}

const (
	noteFields     = "note.title note.text note.files note.tags "
	taskFields     = "planId taskKey "
	scheduleFields = "name timing action"
)

var tools = []tool{
	{"plan", "Plans: graphs of tasks that Houle's agents carry out and prove. planId is a plan's number or id.", []action{
		{"list", teammate, "Planner/ListPlans", "query pageToken", ""},
		{"show", teammate | drafter, "Planner/GetPlan", "planId pageToken", "its tasks, waves and critical path"},
		{"ready", teammate, "Planner/ListReadyTasks", "planId pageToken", "the tasks that can start now"},
		{"create", teammate, "Planner/CreatePlan", "title goal priority constraints tasks", "a step's check is a shell command that fails until the step is done"},
		{"edit", teammate, "Planner/UpdatePlan", "planId title goal priority addConstraints=constraints.add removeConstraints=constraints.remove", ""},
		{"export", drafter, "Planner/ExportPlan", "planId", "as YAML"},
		{"submit", drafter, "Errand/SubmitDraft", "content answers", "hand the whole plan in, as YAML; it is stored only if the reply's unanswered is 0"},
		{"check", teammate | drafter, "Errand/ReviewPlan", "planId", "what would keep it from being proven"},
		{"run", teammate, startRun, "planId options.agent", "a person is asked to approve it first"},
		{"status", teammate, "Executor/GetRun", "runId", "how a run goes"},
	}},
	{"task", "A plan's tasks.", []action{
		{"show", anyone, "Planner/GetTask", taskFields, ""},
		{"propose", worker, "Planner/CreatePlan", "title description=goal", "follow-up work, for a person to approve"},
		{"add", teammate | drafter, "Planner/AddTask", "planId taskKey=task.key task.title task.description task.needs task.files task.steps position", ""},
		{"edit", teammate | drafter, "Planner/UpdateTask", taskFields + "title description addNeeds=needs.add removeNeeds=needs.remove addFiles=files.add removeFiles=files.remove position revision", ""},
		{"remove", teammate | drafter, "Planner/RemoveTask", taskFields, ""},
		{"claim", teammate, "Planner/ClaimTask", taskFields, "take it to do yourself; with no taskKey, the first that is ready"},
		{"done", teammate, "Errand/FinishTask", taskFields + "commit", "after committing: Houle runs its checks"},
		{"release", teammate, "Planner/ReleaseTask", taskFields, "give a claimed task back"},
	}},
	{"step", "A task's steps, numbered from 1.", []action{
		{"done", worker, "Executor/ReportStep", "number", "report a step of your task"},
		{"skip", worker, "Executor/ReportStep", "number why skip:true", ""},
		{"add", teammate | drafter, "Planner/AddStep", taskFields + "step.do step.check position", ""},
		{"edit", teammate | drafter, "Planner/UpdateStep", taskFields + "number do check position revision", ""},
		{"remove", teammate | drafter, "Planner/RemoveStep", taskFields + "number revision", ""},
	}},
	{"ticket", "The backlog. A ticket is a plan with no tasks yet.", []action{
		{"list", teammate, "Planner/ListPlans", `query label pageToken backlog:true statuses:[1,2,4]`, "those not done, most urgent first"},
		{"show", teammate | drafter, "Planner/GetPlan", "planId", ""},
		{"add", teammate, "Planner/CreatePlan", "title description=goal priority labels", ""},
		{"edit", teammate | drafter, "Planner/UpdatePlan", "planId title description=goal priority addLabels=labels.add removeLabels=labels.remove closed revision", ""},
	}},
	{"recall", "Find what the project has learned about a topic or some files: notes, decisions and earlier runs.", []action{
		{"", anyone, "Memory/Recall", "text files limit", ""},
	}},
	{"note", "What later agents should know.", []action{
		{"add", teammate | worker, "Memory/CreateNote", noteFields + "note.kind supersedes", ""},
		{"show", anyone, "Memory/GetNote", "noteId", ""},
		{"list", teammate, "Memory/ListNotes", "tag file toReview pageToken", ""},
		{"edit", teammate, "Memory/UpdateNote", "noteId " + noteFields, ""},
		{"review", teammate | worker, "Memory/ReviewNote", "noteId verdict reason by", "also for decisions"},
		{"link", teammate, "Memory/LinkNote", "noteId otherNoteId pin.planId pin.taskKey", "to another note, or to a plan or task"},
	}},
	{"decision", "Choices that later work should respect.", []action{
		{"add", teammate | worker, "Memory/CreateNote", `note.title rationale=note.text note.alternatives note.files supersedes note.kind:"NOTE_KIND_DECISION"`, ""},
		{"list", anyone, "Memory/ListNotes", `file pageToken kinds:["NOTE_KIND_DECISION"]`, ""},
	}},
	{"code", "A map of the committed code.", []action{
		{"describe", anyone, "Memory/DescribeCode", "files text", "outlines, importers and tests of files, or of those a text is about"},
		{"find", anyone, "Memory/SearchSymbols", "name", "where a symbol is defined"},
	}},
	{"skill", "The project's know-how.", []action{
		{"list", anyone, "Memory/ListSkills", "pageToken", ""},
		{"show", anyone, "Memory/GetSkill", "name", ""},
	}},
	{"project_context", "The text that every agent's brief starts with.", []action{
		{"read", anyone, "Memory/GetProjectContext", "", ""},
		{"edit", teammate, "Memory/SetProjectContext", "text", "replaces it"},
	}},
	{"list_agents", "The agents that you can ask, and what each is good at.", []action{{"", teammate | worker, "Team/ListTeammates", "", ""}}},
	{"ask_agent", "Have another agent answer a question or do some work, among your files. It waits for the answer.", []action{
		{"", teammate | worker, "Team/AskAgent", "agent message", ""},
	}},
	{"background_task", "Long shell commands.", []action{
		{"start", teammate | worker, "Team/StartBackgroundTask", "command name", "in a session of Houle's, go on or end your turn: you are told when it ends"},
		{"show", teammate | worker, "SideJob/GetBackgroundTask", "taskId wait", ""},
		{"list", teammate, "SideJob/ListBackgroundTasks", "running pageToken", ""},
		{"cancel", teammate | worker, "Team/CancelBackgroundTask", "taskId", ""},
	}},
	{"scheduled_task_list", "List the project's schedules.", []action{{"", teammate, "Scheduler/ListSchedules", "pageToken", ""}}},
	{"scheduled_task_read", "Read a schedule, by its id or name.", []action{{"", teammate, "Scheduler/GetSchedule", "scheduleId", ""}}},
	{"scheduled_task_create", `Schedule a planId, a prompt or a command. Give one of every ("3600s"), daily ("09:00") and weekly ("mon,09:00"), and an IANA timeZone. It waits for a person's approval.`,
		[]action{{"", teammate, "Scheduler/CreateSchedule", scheduleFields, ""}}},
	{"scheduled_task_update", "Replace a schedule's name, timing or action. The last two make it wait for approval again.",
		[]action{{"", teammate, "Scheduler/UpdateSchedule", "scheduleId revision " + scheduleFields, ""}}},
	{"scheduled_task_delete", "Delete a schedule.", []action{{"", teammate, "Scheduler/DeleteSchedule", "scheduleId", ""}}},
	{"scheduled_task_run_now", "Fire an approved schedule now.", []action{{"", teammate, "Scheduler/RunScheduleNow", "scheduleId", ""}}},
	{"scheduled_task_set_enabled", "Suspend or resume an approved schedule.", []action{{"", teammate, "Scheduler/SetScheduleEnabled", "scheduleId enabled", ""}}},
}

var instructions = map[role]string{
	teammate: "Houle runs plans with coding agents, and remembers what they learn. Before changing code, use recall and code. " +
		"Record what the next agent should know with note or decision. For work of several steps, use plan (create, check, run), " +
		"or do its tasks yourself with task (claim, done). Put work for later in ticket, and recurring work in scheduled_task_create. " +
		"For a second opinion, use list_agents and ask_agent; for a long command, background_task.",
	worker: "You are doing one task of a Houle run. Use recall and code before searching by hand. Report each step that has no check " +
		"with step. Record what the next agent should know with note or decision, and propose follow-up work with task.",
	drafter: "You are working on one plan or ticket, and can change nothing else. Use recall and code to learn the project, " +
		"then plan (submit), task and step, or ticket.",
}
