package memory

import (
	"context"
	"time"
)

// Receipts is the part of a Store that reads receipts.
type Receipts interface {
	// Receipt returns ErrNotFound for an unknown id.
	Receipt(ctx context.Context, scope Scope, id string) (Receipt, error)

	// Receipts returns a page of them, newest first.
	Receipts(ctx context.Context, scope Scope, filter ReceiptFilter) ([]Receipt, error)

	// Blocks returns what these messages of the user's were last given, if anything.
	Blocks(ctx context.Context, scope Scope, messages []ID) (map[ID]Block, error)

	// Shown returns the user's messages whose blocks quote any of these memories.
	Shown(ctx context.Context, scope Scope, memories []ID) ([]ID, error)
}

// ReceiptFilter selects a page of receipts.
type ReceiptFilter struct {
	Messages []ID   // unless nil, only those of these messages of the user's
	Before   string // the id of the last one on the page before
	Limit    int
}

// Receipt records what hamr did for one chat request. Block is the only text
// in it; everything else names memories by id.
type Receipt struct {
	ID      string
	Time    time.Time
	Message ID // the user's message, once it is stored
	Block   string
	// Quoted are the memories whose words the block or a tool's result has, as they
	// stood at Position of the change log. Both serve forgetting, and are not read back.
	Quoted   []ID
	Position int64
	Detail
}

// Erase drops the block.
func (r *Receipt) Erase() { r.Block, r.Quoted, r.Erased = "", nil, true }

// Detail is the part of a receipt that explains the block.
type Detail struct {
	Model      string             `json:"model,omitempty" doc:"As the request named it"`
	Client     string             `json:"client,omitempty" doc:"The program that sent the request, by one of hamr's own names for clients"`
	Window     int                `json:"window,omitempty" doc:"The model's window as hamr took it to be, in tokens; absent if that was not known"`
	Author     string             `json:"author,omitempty" doc:"In a shared space, the member whose chat it was"`
	Read       []string           `json:"read,omitempty" doc:"The shared spaces that were read beside the scope"`
	Skipped    string             `json:"skipped,omitempty" doc:"Why the request was forwarded without a recall"`
	Outcome    Outcome            `json:"outcome" enum:"pending,complete,partial,refused,unreachable,cancelled,forwarded" doc:"How the request ended; only complete and partial store messages"`
	Tokens     int                `json:"tokens" doc:"Estimated size of the block"`
	Budget     int                `json:"budget,omitempty" doc:"Tokens that the block could take, within the model's window"`
	Replayed   int                `json:"replayed,omitempty" doc:"Earlier blocks that were put back where they were"`
	Fresh      bool               `json:"dropped_earlier,omitempty" doc:"The conversation's earlier blocks were dropped at this turn"`
	Repeated   bool               `json:"repeated,omitempty" doc:"The message was sent before, and got the block that it got then"`
	Unstored   string             `json:"unstored,omitempty" doc:"Why an answered turn was not stored"`
	Fold       *Fold              `json:"fold,omitempty" doc:"What was left out, since the conversation has outgrown the model's window"`
	Erased     bool               `json:"erased,omitempty" doc:"The block is gone, since a memory in it was forgotten or corrected"`
	Millis     float64            `json:"milliseconds" doc:"Time that recall took"`
	Keywords   bool               `json:"keywords_only,omitempty" doc:"The embedder was not available"`
	Gate       map[string]float64 `json:"gate,omitempty" doc:"What spoke for and against a block; there is one if the sum is positive"`
	Candidates []Candidate        `json:"candidates,omitempty" doc:"The best memories, best first"`
	Notes      []ShownNote        `json:"notes,omitempty" doc:"The notes in the block, in the order of their lines"`
	ToolTokens int                `json:"tool_tokens,omitempty" doc:"Estimated size of hamr's tools, if the model was offered them"`
	Calls      []ToolCall         `json:"calls,omitempty" doc:"The model's calls of hamr's tools, in order"`
	Drift      *float64           `json:"drift,omitempty" doc:"From 0 to 1, how far the reply is from the nearest goal; absent if that was not measured"`
	Violations []Breach           `json:"violations,omitempty" doc:"What the turn added to the violation log"`
	Hooks      []HookCall         `json:"hooks,omitempty" doc:"The calls of the operator's hooks"`
	LeftOut    int                `json:"left_out,omitempty" doc:"Goals, feedback and hooks' context for which the block had no room"`
	Unchecked  bool               `json:"unchecked,omitempty" doc:"A rule could not be read or checked; hamr's log says why"`
}

// ToolCall is a call of one of hamr's tools, without its words.
type ToolCall struct {
	Name   string   `json:"name" enum:"recall,remember,get_notes,set_note,unknown" doc:"The tool"`
	IDs    []string `json:"ids,omitempty" doc:"The memories or notes that it returned or wrote"`
	Failed bool     `json:"failed,omitempty" doc:"The model got an error"`
}

// ShownNote is a note that went into a block.
type ShownNote struct {
	Note   string `json:"note,omitempty" doc:"Its id, unless it is deleted"`
	Reason string `json:"reason" enum:"changed,deleted,misstated,named,conversation" doc:"Why it was shown"`
}

// Block is what one of the user's messages was last given.
type Block struct {
	Text  string
	Fresh bool // those of the messages before it were dropped
	Notes []ShownNote
	Fold  *Fold // if the conversation was folded at this turn
}

// Fold says where a conversation is folded. It holds until the next one begins.
type Fold struct {
	Messages int  `json:"messages" doc:"How many of the request's first messages were left out, not counting tools' calls and results"`
	Tokens   int  `json:"tokens" doc:"Estimated size of all that was left out"`
	Kept     int  `json:"kept" doc:"How many messages were kept before the user's newest"`
	Window   int  `json:"window" doc:"The window that it was folded for"`
	Began    bool `json:"began,omitempty" doc:"It was folded here at this turn; later turns keep the place and the recap"`
	Recap    int  `json:"recap_bytes,omitempty" doc:"Size of the recap that stands in for them"`
}

// Split parts the block of a receipt with this fold, which may be nil: where a
// fold begins, the recap is kept before the turn's own block.
func (f *Fold) Split(block string) (recap, own string) {
	if f == nil || !f.Began || f.Recap > len(block) { // then it is erased
		return "", block
	}
	return block[:f.Recap], block[f.Recap:]
}

// Outcome says how a chat request ended.
type Outcome string

// The outcomes.
const (
	Pending     Outcome = "pending"
	Complete    Outcome = "complete"
	Partial     Outcome = "partial"     // the reply was cut off
	Refused     Outcome = "refused"     // the upstream answered with an error, or a hook kept the request from it
	Unreachable Outcome = "unreachable" // the upstream did not answer
	Cancelled   Outcome = "cancelled"   // the client left before the upstream answered
	Forwarded   Outcome = "forwarded"   // answered, but not a turn that hamr remembers
)

// Stores reports whether a turn that ends so leaves its messages.
func (o Outcome) Stores() bool { return o == Complete || o == Partial }

// Candidate is a memory that recall considered, and what became of it.
type Candidate struct {
	Memory  string             `json:"memory" doc:"Its id"`
	Space   string             `json:"space,omitempty" doc:"The shared space that has it, if that was read beside the scope"`
	Score   float64            `json:"score" doc:"The sum of the parts, times recency, times importance; a current fact may be raised above the match that brought it"`
	Parts   map[string]float64 `json:"parts" doc:"What each signal added to relevance"`
	Recency float64            `json:"recency" doc:"The factor for its age"`
	Weight  float64            `json:"importance" doc:"The factor for its importance"`
	Verdict Verdict            `json:"verdict" doc:"injected, or why it was left out"`
	Reason  string             `json:"reason,omitempty" doc:"Why it was wanted, whatever its score"`
}

// Verdict says that a candidate was injected, or why it was left out.
type Verdict string

// The verdicts.
const (
	Injected   Verdict = "injected"
	Irrelevant Verdict = "not relevant enough"
	Hearsay    Verdict = "only a question, or the reply to one about memory"
	Anothers   Verdict = "about another member"
	Visible    Verdict = "already in the prompt"
	Repeat     Verdict = "repeats another memory"
	Covered    Verdict = "another tier stands for it"
	Untrue     Verdict = "no longer true"
	OverBudget Verdict = "over the budget"
)
