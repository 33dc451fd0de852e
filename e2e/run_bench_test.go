package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/graph"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Each turn of the loop costs the same, so a few are enough. Houle's time includes its first checkout.
const chainLength, loopLength = 30, 10

// BenchmarkChain times `houle run` on a chain of tasks that each write one file, with no build, beside a shell loop
// that does each in a fresh worktree and verifies and records nothing.
func BenchmarkChain(b *testing.B) {
	for _, size := range []string{"100", "10000", "Go", "100000"} {
		b.Run(size, func(b *testing.B) {
			u := newUser(b, testbed.Files{"houle.yaml": "areas: []"})
			count, err := strconv.Atoi(size)
			if err != nil { // Go's own sources
				root, _ := exec.Command("go", "env", "GOROOT").Output()
				testbed.Must(b, os.CopyFS(filepath.Join(u.repo.Dir, "src"), os.DirFS(strings.TrimSpace(string(root))+"/src")))
			}
			files := testbed.Files{}
			for i := range count {
				files[fmt.Sprintf("part%d/dir%d/file%d.txt", i/1000, i/20, i)] = strings.Repeat(fmt.Sprintln("line of file", i), 200)
			}
			u.repo.Git("config", "gc.auto", "0")
			u.repo.Commit("Add the files", files)
			u.repo.Git("gc", "--quiet")
			u.houle("project", "add")
			u.houle("memory", "--wait")
			plan := "tasks:\n  - {key: t0, title: T}\n"
			for i := 1; i < chainLength; i++ {
				plan += fmt.Sprintf("  - {key: t%d, title: T, needs: [t%d]}\n", i, i-1)
			}
			for b.Loop() {
				u.houle("run", u.file("plan.yaml", "title: Chain\n"+plan), "--agent-cmd", writeOwnFile, "--fresh")
			}
			own, loop := b.Elapsed()/time.Duration(b.N), worktreeLoop(b, u)
			b.ReportMetric(own.Seconds()*1000/chainLength, "ms/task")
			b.ReportMetric(loop.Seconds()*1000/loopLength, "loop-ms/task")
		})
	}
}

func worktreeLoop(b *testing.B, u *user) time.Duration {
	loop := exec.Command("sh", "-ec", `for HOULE_TASK in $(seq $1); do
		git worktree add -q -b task$HOULE_TASK "$HOME/tree"
		(cd "$HOME/tree"; `+writeOwnFile+`; git add -A; git commit -qm Task)
		git merge -q task$HOULE_TASK; git worktree remove "$HOME/tree"; done`, "sh", fmt.Sprint(loopLength))
	loop.Dir, loop.Env = u.repo.Dir, append(u.env, "EMAIL=user@example.com", "GIT_AUTHOR_NAME=User", "GIT_COMMITTER_NAME=User")
	began := time.Now()
	if output, err := loop.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return time.Since(began)
}

// BenchmarkBatch times the landing of 16 tasks that finish together, each with a check, under a build of 5 seconds.
func BenchmarkBatch(b *testing.B) {
	var landing, whole time.Duration
	for b.Loop() {
		u := newUser(b, testbed.Files{"houle.yaml": "build: sleep 5"})
		plan := "tasks:\n"
		for i := range 16 {
			plan += fmt.Sprintf("  - {key: t%d, title: T, steps: [{do: x, check: test -f t%[1]d.txt}]}\n", i)
		}
		run := u.run(0, plan, "sleep 1; "+writeOwnFile, "--parallel", "16")
		var ended, landed []time.Time
		for _, report := range reports(b, u.dial(), run) {
			ended, landed = append(ended, report.Attempts[0].EndedAt.AsTime()), append(landed, report.Attempts[0].LandedAt.AsTime())
		}
		landing += slices.MaxFunc(landed, time.Time.Compare).Sub(slices.MinFunc(ended, time.Time.Compare))
		whole += run.EndedAt.AsTime().Sub(run.CreatedAt.AsTime())
	}
	b.ReportMetric(landing.Seconds()/float64(b.N), "s-to-land")
	b.ReportMetric(whole.Seconds()/float64(b.N), "s-whole-run")
}

// BenchmarkMakespan runs the graphs of real plan files, whose agents sleep for seeded log-normal times around two
// seconds, with pace flow. It reports each run's time over the lower bound, max(critical path, total work / parallel),
// and over the time that the same order would take with no overhead, which is the best that can be had without foresight.
func BenchmarkMakespan(b *testing.B) {
	sources, _ := filepath.Glob("../../shared/data/plans/*/*.*")
	if len(sources) == 0 {
		b.Skip("there are no plan files in ../shared/data/plans")
	}
	u := newUser(b, nil)
	for i, source := range sources {
		source, _ = filepath.Abs(source)
		imported := u.try("plan", "import", source, "--json")
		if imported.code != 0 { // a list of sources, or one of the files that are unsound
			continue
		}
		tasks := ask[houlev1.Plan](u, "plan", "show", decode[houlev1.Plan](b, imported.stdout).Id).Tasks
		plan, bound, ideal := sleepingPlan(rand.New(rand.NewPCG(*seed, uint64(i))), filepath.Base(source), tasks)
		b.Run(filepath.Base(source), func(b *testing.B) {
			for b.Loop() { // some outlast the time that the harness gives a command
				args := []string{"run", u.file(fmt.Sprint(i, ".yaml"), plan), "--fresh", "--pace", "flow", "--agent-cmd", `sleep $(sed -n 's/^sleep //p' "$HOULE_BRIEF"); ` + writeOwnFile}
				testbed.Must(b, u.command(b.Context(), args...).Run())
			}
			took := b.Elapsed().Seconds() / float64(b.N)
			b.ReportMetric(took/bound, "over-bound")
			b.ReportMetric(took/ideal, "over-ideal")
		})
	}
}

// sleepingPlan keeps only the graph of tasks, and returns it with its lower bound and its ideal time, in seconds.
func sleepingPlan(random *rand.Rand, title string, tasks []*houlev1.Task) (plan string, bound, ideal float64) {
	needs := graph.Of(tasks, (*houlev1.Task).GetKey, (*houlev1.Task).GetNeeds)
	plan, ends, total := "title: "+title+"\ntasks:\n", make([]float64, len(tasks)), 0.0
	seconds := make([]float64, len(tasks))
	for i := range tasks {
		seconds[i] = math.Round(200*math.Exp(0.5*random.NormFloat64())) / 100
		var keys []string
		for _, need := range needs[i] {
			keys = append(keys, fmt.Sprint("t", need))
		}
		plan += fmt.Sprintf("  - {key: t%d, title: T, description: sleep %.2f, needs: [%s]}\n", i, seconds[i], strings.Join(keys, ", "))
	}
	for _, i := range needs.Order() {
		for _, need := range needs[i] {
			ends[i] = max(ends[i], ends[need])
		}
		ends[i], total = ends[i]+seconds[i], total+seconds[i]
	}
	return plan, max(slices.Max(ends), total/sessions), idealTime(needs, seconds)
}

const sessions = 4

// idealTime plays a graph with no overhead: the ready task with the longest path ahead takes each free session.
func idealTime(needs graph.Graph, seconds []float64) (now float64) {
	ahead, waiting, running, done := needs.Reverse().Levels(), needs.Order(), map[int]float64{}, map[int]bool{}
	slices.SortFunc(waiting, func(a, b int) int { return cmp.Or(ahead[b]-ahead[a], a-b) })
	for len(done) < len(needs) {
		waiting = slices.DeleteFunc(waiting, func(task int) bool {
			starts := len(running) < sessions && !slices.ContainsFunc(needs[task], func(need int) bool { return !done[need] })
			if starts {
				running[task] = now + seconds[task]
			}
			return starts
		})
		first := slices.MinFunc(slices.Sorted(maps.Keys(running)), func(a, b int) int { return cmp.Compare(running[a], running[b]) })
		now, done[first] = running[first], true
		delete(running, first)
	}
	return now
}

// BenchmarkStartUp times whole commands.
func BenchmarkStartUp(b *testing.B) {
	u := newUser(b, nil)
	u.run(0, "tasks: [{key: a, title: A}]", writeOwnFile)
	for _, command := range []string{"--help", "runs show"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				u.houle(strings.Fields(command)...)
			}
		})
	}
	b.Run("up", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			u.houle("down")
			b.StartTimer()
			u.houle("up")
		}
	})
}
