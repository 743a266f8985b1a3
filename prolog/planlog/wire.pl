:- module(planlog_wire, [verdict/2, outcome/5, evaluate/2, op_table/2, expert_mapping_faults/2]).
:- encoding(utf8).

/** <module> Where Python's lists become named terms, and back

Each question is Name(+Request, -Answer), in the part of Prolog's syntax that is also JSON. Nothing is decided here.
The Python half of each is in src/planlog/_kb/. What few commands need is loaded by the first question about it.
*/

:- use_module(library(apply), [maplist/2, maplist/3, maplist/4]).
:- use_module(library(lists), [clumped/2, member/2]).
:- use_module(authority/capabilities).
:- use_module(authority/coverage).
:- use_module(authority/targets, [op_meaning/2]).
:- use_module(authority/verdict).
:- use_module(language/language).
:- use_module(language/objects, [as_data/2, members_object/2]).
:- use_module(ops).
:- autoload('authority/cautions', [goes_out/2, idle_release/4, unawaited/2]).
:- autoload('authority/drafts', [issuing_rule/4, may_leave_draft/1]).
:- autoload('authority/pushes', [all_shown/3]).
:- autoload(library(solution_sequences), [limit/2]).
:- autoload('authority/releases', [release_states/3]).
:- autoload('authority/routing_proofs', [routing_proof/2]).
:- autoload('language/descriptions', [description/3]).
:- autoload('language/printing', [op_tree/3]).
:- autoload('policy/facts', [restated/3, stated/2]).
:- autoload('library/explore', [exploration/4]).
:- autoload('policy/policy', [ plan_ruling/4, policy_program/2, program_asks/2, program_examples/2, program_hides/2,
                               program_proofs/5, program_texts/2, program_warnings/2 ]).
:- autoload('specs/docs', [false_claims/4]).
:- autoload('specs/forms', [spec_reading/2]).
:- autoload('specs/specs', [spec_faults/5]).
:- autoload(symbols, [first_unreadable/2, source_symbols/2]).

:- dynamic lately_read/2.

% Ops

%!  op_table(+Request, -Rows:list) is det.
%
%   Each row is [Op, Route, Expert, Class, Capability, IsDirectTool, Summary, ResultFields].

op_table(_, Rows) :-
    findall(Row, op_row(Row), Rows).

op_row([OpText, RouteText, Expert, ClassText, CapabilityText, Direct, Summary, Fields]) :-
    op_route(Name/Arity, Route),
    op_effect_class(Name/Arity, Class),
    op_capability(Name/Arity, Capability),
    maplist(written, [Name/Arity, Class, Capability], [OpText, ClassText, CapabilityText]),
    ( Route = expert(Owner) -> RouteText = "expert_owned", written(Owner, Expert) ; written(Route, RouteText), Expert = null ),
    truth(direct_tool(Name/Arity), Direct),
    op_summary(Name, Summary),
    op_result(Name, Result),
    findall(Text, ( member(Field, Result), ( Field = Key-_ -> written(Key, Text) ; written(Field, Text) ) ), Fields).

written(Term, Text) :-
    format(string(Text), '~w', [Term]).

op_meanings(_, Objects) :-
    findall(Object, ( op_arity(Op, _), op_meaning(Op, Meaning), meaning_object(Meaning, Object) ), Objects).

meaning_object(Meaning, Object) :-
    findall([Keys, Form, Accesses], member(path(Keys, Form, Accesses), Meaning.paths), Paths),
    put_dict(paths, Meaning, Paths, Listed),
    findall(Text:Data, ( get_dict(Key, Listed, Value), atom_string(Key, Text), as_data(Value, Data) ), Members),
    members_object(Members, Object).

%!  expert_mapping_faults(+Names:list(string), -Faults:list) is det.
%
%   One [Kind, Message, Hint] for each of the named ops that a host may not give to an expert.

expert_mapping_faults(Names, Faults) :-
    findall(["expert_mapping_excluded", Message, Hint],
            ( expert_exclusion(Name/_, Message, Hint), atom_string(Name, Text), memberchk(Text, Names) ),
            Faults).

routing_rows(Name, Rows) :-
    routing_proof(Name, Proof),
    maplist(pair, Rows, Proof).

draft_rule([Effect, Target], Row) :-
    ( issuing_rule(Effect, Target, Line, Text) -> Row = [Line, Text] ; Row = null ).

draft_leavers(_, Texts) :-
    findall(Text, ( may_leave_draft(Op), atom_string(Op, Text) ), Texts).

% The language

checked_plan([Spelling, Ids, Binds, Ops, Arguments, DependencyRows, Obliged], Answer) :-
    ( DependencyRows == null -> Dependencies = null ; maplist(pair, DependencyRows, Dependencies) ),
    plan_reading(written(Spelling, Ids, Binds, Ops, Arguments, Dependencies, Obliged), Reading),
    row(Reading, Answer).

checked_arguments([Op, Arguments], Answer) :-
    late_reading(Op, Arguments, Reading),
    row(Reading, Answer).

write_clashes([Ids, Requires, WriteRows], Rows) :-
    maplist(pair, WriteRows, Writes),
    clash_faults(Ids, Requires, Writes, Faults),
    maplist(row, Faults, Rows).

op_trees(Steps, Rows) :-
    maplist(tree_row, Steps, Rows).

tree_row([Op, Arguments], Row) :-
    op_tree(Op, Arguments, Tree),
    row(Tree, Row).

described(Grants, [OpRows, ShapeRows]) :-
    description(Grants, Ops, Shapes),
    maplist(maplist(row), [Ops, Shapes], [OpRows, ShapeRows]).

symbol_rows(Text, Rows) :-
    source_symbols(Text, Symbols),
    maplist(row, Symbols, Rows).

unreadable_from(Text, Offset) :-
    first_unreadable(Text, Offset).

% Verdicts

% Neighbours with the same cover share a row, which saves a seventh of a long plan's verdict.
judged(Request, [OutcomeText, Summary, FaultRows, CoverRows]) :-
    verdict_rows(Request, OutcomeText, Summary, FaultRows, Covers),
    clumped(Covers, Clumps),
    maplist(cover_row, Clumps, CoverRows).

verdict_rows(Request, OutcomeText, Summary, FaultRows, Covers) :-
    case(Request, Case),
    case_verdict(Case, verdict(Outcome, Faults, Covers)),
    atom_string(Outcome, OutcomeText),
    ( summary(Outcome, Summary) -> true ; Summary = "" ),
    maplist(fault_row, Faults, FaultRows).

case([ModeText, Staged, PlanRows, ExpertRow, [Steps, MostRow], GuardRow, [Written, Read, Entered, Opened], Classes,
      EffectRows, VouchedRows, StoredRows, Now|More],
     case{mode: Mode, staged: Staged, plans: Plans, experts: Experts, size: size(Steps, Most), guard: Guard,
          paths: Paths, findings: Findings, effects: Effects, vouched: Vouched, stored: Stored, now: Now,
          unconfined: Unconfined}) :-
    truth(More == [true], Unconfined),
    maplist(atom_string, [Mode|Findings], [ModeText|Classes]),
    maplist(plan, PlanRows, Plans),
    experts(ExpertRow, Experts),
    or(MostRow, unlimited, Most),
    findall(Entry, guarded(GuardRow, Entry), Guard),
    phrase(accesses(Written, Read, Entered, Opened), Paths),
    maplist(effect, EffectRows, Effects),
    ( VouchedRows = [_-_|_] -> Vouched = VouchedRows ; maplist(pair, VouchedRows, Vouched) ),
    maplist(release, StoredRows, Stored).

plan([Grants, Depth, Rows], plan(Grants, Depth, Uses)) :-
    findall(Step-Use, ( member([Step, Text, Detail], Rows), atom_string(Form, Text), Use =.. [Form, Detail] ), Uses).

experts(null, unasked).
experts([Hosted, HasModel], experts(Hosted, Model)) :-
    ( HasModel == true -> Model = model ; Model = no_model ).

guarded([Home|_], home(Home)) :- string(Home).
guarded([_, Policies|_], policy(Path)) :- member(Path, Policies).
guarded([_, _, Folders|_], git(Path)) :- member(Path, Folders).
guarded([_, _, _, Workspace|_], drafted(Workspace)) :- string(Workspace).
guarded([_, _, _, _, Patterns, _], hide(Pattern)) :- member(Pattern, Patterns).
guarded([_, _, _, _, _, Paths], hidden(Path)) :- member(Path, Paths).

accesses(Written, Read, Entered, Opened) -->
    paths(Written, write), paths(Read, read), paths(Entered, enter), paths(Opened, open).

paths([], _) --> [].
paths([Step, Path|Paths], How) --> { Access =.. [How, Step, Path] }, [Access], paths(Paths, How).

effect(Name-Target, effect(Name, Target, seen{})).
effect([Name, TargetRow|SeenRow], effect(Name, Target, Seen)) :-
    or(TargetRow, unknown, Target),
    seen(SeenRow, Seen).

seen([], seen{}).
seen([[[Plan, Step, Content, PinRows, Run], Issued, Last|Since]], Seen) :-
    ( Since = [Unshown, Disturbed, CheckedAs] -> true ; Unshown = [], Disturbed = [], CheckedAs = null ),
    ( PinRows == null -> Pins = null ; maplist(pair, PinRows, Pins) ),
    ( Issued == true -> Issuer = policy ; Issuer = null ),
    known([plan-Plan, step-Step, content-Content, pins-Pins, run-Run, issuer-Issuer, last_effect-Last,
           unshown-Unshown, disturbed-Disturbed, checked_as-CheckedAs], seen, Seen).

known(Pairs, Tag, Dict) :-
    findall(Key-Value, ( member(Key-Value, Pairs), Value \== null ), Known),
    dict_pairs(Dict, Tag, Known).

release([Id, Name, Target, Scope, LeftRow, Expires, Revoked, Trusted, Seq],
        release{id: Id, pair: Name-Target, review: Review, left: Left, expires: Expires, revoked: Revoked,
                trusted: Trusted, seq: Seq}) :-
    or(LeftRow, unlimited, Left),
    review(Scope, Review).

review(null, none).
review([Plan, Step, ContentRow, PinRows, RunRow], review{plan: Plan, step: Step, content: Content, pins: Pins, run: Run}) :-
    or(ContentRow, none, Content),
    or(RunRow, none, Run),
    maplist(pair, PinRows, Pins).

pair([Left, Right], Left-Right).

or(Row, Default, Value) :-
    ( Row == null -> Value = Default ; Value = Row ).

truth(Goal, Truth) :-
    ( call(Goal) -> Truth = true ; Truth = false ).

fault_row(fault(Class, Kind, Step, Message, Hint), [ClassText, KindText, Message, Hint, StepRow]) :-
    maplist(atom_string, [Class, Kind], [ClassText, KindText]),
    ( Step == none -> StepRow = null ; StepRow = Step ).

cover_row(Cover-Count, [Count, DetailText, Passes, Release, Pin, Issuer]) :-
    cover_detail(Cover, Detail),
    atom_string(Detail, DetailText),
    truth(passes(Cover), Passes),
    ( ( Cover = stored(Release) ; Cover = lapsed(_, Release) ) -> true ; Release = null ),
    ( Cover = lapsed(stale(Pin), _) -> true ; Pin = null ),
    ( Cover = issued(Rule) -> atom_string(Rule, Issuer) ; Issuer = null ).

was_shown([SentRows, ShownRows, Deleted], Answer) :-
    maplist(maplist(move), [SentRows, ShownRows], [Sent, Shown]),
    truth(all_shown(Sent, Shown, Deleted), Answer).

move([Path, Old, New], move(Path, Old, New)).

outward_ops(_, Texts) :-
    findall(Text, ( goes_out(Op, _), atom_string(Op, Text) ), Texts).

unawaited_rows([StepRows, Most], Rows) :-
    findall(step(Op, Action, Written, Requires),
            ( member([Text, Action, Written, Requires], StepRows), atom_string(Op, Text) ),
            Steps),
    findall([Step, Command], limit(Most, unawaited(Steps, unawaited(Step, Command))), Rows).

idle_release_row([Effect, Target, KindRow, Canonical], Text) :-
    or(KindRow, "none", KindText),
    atom_string(Kind, KindText),
    ( idle_release(Effect, Target, found(Kind, Canonical), Why) -> functor(Why, Name, _), atom_string(Name, Text) ; Text = null ).

is_granted([Written, Grants], Granted) :-
    capability_name(Written, Name),
    truth(granted(Name, Grants), Granted).

release_states([Rows, Now], Texts) :-
    maplist(release, Rows, Releases),
    release_states(Releases, Now, States),
    maplist(atom_string, States, Texts).

%!  verdict(+Case:list, -Verdict:list) is det.
%
%   case_verdict/2 in lists. Verdict is [Outcome, Summary, Faults, Details]; details that are all one word are given once.

verdict(Request, [Outcome, Summary, Faults, Told]) :-
    verdict_rows(Request, Outcome, Summary, Faults, Covers),
    findall(Entry,
            ( member(Cover, Covers),
              cover_row(Cover-1, [_, Detail, _, Release, Pin, _]),
              ( atom(Cover) -> Entry = Detail ; Entry = [Detail, Release, Pin] )
            ),
            Details),
    ( sort(Details, [Only]), string(Only) -> Told = Only ; Told = Details ).

%!  outcome(+Mode:string, +Classes:list(string), +Gap:atom, +Staged:boolean, -Outcome:atom) is det.
%
%   plan_outcome/5 in strings.

outcome(ModeText, Texts, Gap, Staged, Outcome) :-
    maplist(atom_string, [Mode|Classes], [ModeText|Texts]),
    plan_outcome(Mode, Classes, Gap, Staged, Outcome).

%!  evaluate(+Input, -Answer:list) is det.
%
%   The release predicate by itself, for effects of any vocabulary. Input is [Mode, Steps, Releases], where a step and
%   a release are each [Effect, Target]. Answer is [Pass, Summary, Checks], with a [Name, Pass, Detail] for each step.
%   Any other input has an answer that says so.

evaluate([ModeText, Steps, Releases], [Pass, Summary, Checks]) :-
    ( ModeText == "plan", Mode = plan ; ModeText == "execute", Mode = execute ),
    maplist(is_text_pairs, [Steps, Releases]),
    !,
    maplist(effect, Steps, Effects),
    maplist(pair, Releases, Vouched),
    case_verdict(case{mode: Mode, effects: Effects, vouched: Vouched}, verdict(Outcome, _, Covers)),
    summary(Outcome, Summary),
    truth(Outcome \== held, Pass),
    maplist(check_row, Steps, Covers, Checks).
evaluate(_, [false, "Invalid plan input.", [["input-shape", false, "Expected mode, steps, and releases."]]]).

is_text_pairs(Pairs) :-
    is_list(Pairs),
    forall(member(Pair, Pairs), ( Pair = [Effect, Target], string(Effect), string(Target) )).

check_row([Effect, Target], Cover, [Name, Passes, Detail]) :-
    atomics_to_string([Effect, "@", Target], Name),
    cover_row(Cover-1, [_, Detail, Passes|_]).

% Policies and specs

policy_outline(Text, Answer) :-
    with_policy(Text, Policy, outline(Policy, Outline), Outline, Answer).

outline(Policy, [ExampleRows, WarningRows, TextRows, Hides, AskedTexts]) :-
    program_examples(Policy, Examples),
    program_warnings(Policy, Warnings),
    program_texts(Policy, Texts),
    maplist(maplist(row), [Examples, Warnings, Texts], [ExampleRows, WarningRows, TextRows]),
    program_hides(Policy, Hides),
    program_asks(Policy, Asked),
    maplist(atom_string, Asked, AskedTexts).

% A run asks again whenever a step becomes known, so the facts of the last plan are kept under a name that Python gives.
policy_ruling([Text, Name, StepRows], Answer) :-
    nb_setval(planlog_plan, none),
    maplist(step, StepRows, Steps),
    stated(Steps, Plan),
    nb_setval(planlog_plan, Name-Plan),
    policy_revision([Text, Name, [], all], Answer).

policy_revision([Text, Name, StepRows, Asked], Answer) :-
    maplist(step, StepRows, Steps),
    (   nb_current(planlog_plan, Name-Plan),
        restated(Steps, Plan, Changed)
    ->  ( Asked == all -> Scope = all ; Scope = since(Changed, Asked) ),
        with_policy(Text, Policy, ( plan_ruling(Policy, Plan, Scope, Found), maplist(row, Found, Rows) ), Rows, Answer)
    ;   Answer = [[], null]
    ).

policy_proofs([Text, StepRows, OnlyRow, Most], Answer) :-
    nb_setval(planlog_plan, none),
    maplist(step, StepRows, Steps),
    or(OnlyRow, all, Only),
    with_policy(Text, Policy, ( program_proofs(Policy, Steps, Only, Most, Found), maplist(row, Found, Rows) ), Rows, Answer).

with_policy(Text, Policy, Goal, Result, [FaultRows, Result]) :-
    catch(( checked_policy(Text, Policy), Goal, Faults = [] ), policy_faults(Faults), Result = null),
    maplist(row, Faults, FaultRows).

checked_policy(Text, Policy) :-
    (   lately_read(Text, Known)
    ->  Policy = Known
    ;   policy_program(Text, Policy),
        ( predicate_property(lately_read(_, _), number_of_clauses(8)) -> once(retract(lately_read(_, _))) ; true ),
        assertz(lately_read(Text, Policy))
    ).

step([Id, Op, EffectRows, Reads, Writes, Requires, Sources, ReadAs, WrittenAs, Copies, Changed, Ignored, Passed, Due],
     Step) :-
    maplist(pair, EffectRows, Effects),
    Facts = step{id: Id, op: Op, effects: Effects, reads: Reads, writes: Writes, requires: Requires, sources: Sources,
                 read_as: ReadAs, written_as: WrittenAs, changed: Changed, ignored: Ignored, passed: Passed, due: Due},
    ( Copies == null -> Step = Facts ; put_dict(copies, Facts, Copies, Step) ).

% The row of each named term in an answer.
row(plan(Normal, Shape, Flows), ["plan", Normal, ShapeRow, FlowRows]) :-
    ( Shape = graph(Requires, Order, IsChain) -> ShapeRow = [Requires, Order, IsChain] ; ShapeRow = null ),
    maplist(row, Flows, FlowRows).
row(flow(Step, Sources, Inputs), [Step, Sources, Inputs]).
row(arguments(Normal), ["arguments", Normal]).
row(faults(Faults), ["faults", Rows]) :- maplist(row, Faults, Rows).
row(worded(Kind, Message, Hint, Step, Way), [Kind, Message, Hint, Step, Way]).
row(worded(Kind, Message, Hint, Way), [Kind, Message, Hint, Way]).
row(node(Kind, Value, Parts), [Kind, Value, Rows]) :- maplist(row, Parts, Rows).
row(op(Name, Example, JsonArgs), [Name, Example, JsonArgs]).
row(shape(Name, Kind, Parts, Shorthand, Aliases, Templates, Advice), [Name, Kind, Parts, Shorthand, Pairs, Trees, Advice]) :-
    maplist(pair, Pairs, Aliases),
    maplist(row, Templates, Trees).
row(symbol(Name, Kind, Owners, Arity, Start, End, Sound), [Name, Kind, Owners, Arity, Start, End, Sound]).
row(spec(Subject, Requirements, Forbidden), ["spec", Subject, Rows, Forbidden]) :- maplist(row, Requirements, Rows).
row(requirement(Id, Kind, Args, Strength), [Id, Kind, Args, Optional, Established]) :-
    maplist(truth, [Strength == optional, Strength == established], [Optional, Established]).
row(text(Kind, Value, From-To), [KindText, Value, From, To]) :- atom_string(Kind, KindText).
row(fault(From-To, Message, Hint), [From, To, Message, Hint]).
row(example(From-_, Name, Texts), [From, Expectation|Texts]) :- atom_string(Name, Expectation).
row(denied(Step, Reason, From-To), [Id, From, To, Reason]) :- ( Step == plan -> Id = null ; Id = Step ).
row(issued(Id, From-To), [Id, From, To, null]).
row(Conclusion-Nodes, [Row, NodeRows]) :- row(Conclusion, Row), maplist(node_row, Nodes, NodeRows).

node_row(rule(Text, From-To, Nodes), ["rule", Text, From, To, Rows]) :- !, maplist(node_row, Nodes, Rows).
node_row(Leaf, [Kind, Text]) :- Leaf =.. [Name, Text], atom_string(Name, Kind).

checked_spec(Term, Answer) :-
    spec_reading(Term, Reading),
    row(Reading, Answer).

claim_faults([Tools, Most, Claims], Rows) :-
    false_claims(Claims, Tools, Most, Faults),
    findall([Index, Kind, Message, Hint], member(Index-worded(Kind, Message, Hint), Faults), Rows).

spec_faults([[Known, Established, Forbidden], Validating, StepRows, ObligationRows], Rows) :-
    maplist(step, StepRows, Steps),
    maplist(pair, ObligationRows, Obligations),
    spec_faults(demands(Known, Established, Forbidden), Validating, Steps, Obligations, Faults),
    maplist(fault_row, Faults, Rows).

% Exploring. The search is an engine, which gives one event for each question.

exploration_started([Key, Lenient, Strict, Steps, Seconds], null) :-
    maplist(named_policy, [Lenient, Strict], [Policy, Against]),
    atom_string(Alias, Key),
    engine_create(Event, exploration(Policy, Against, options{steps: Steps, time_limit: Seconds}, Event), _, [alias(Alias)]).

named_policy([Name, Text], policy(Name, Text, Program)) :-
    policy_program(Text, Program).

exploration_event(Key, Row) :-
    atom_string(Alias, Key),
    catch(( engine_next(Alias, Event), event_row(Event, Row) ),
          error(domain_error(sound_policy, _), context(_, Message)),
          Row = ["unsound", Message]).

exploration_ended(Key, null) :-
    atom_string(Alias, Key),
    ( is_engine(Alias) -> engine_destroy(Alias) ; true ).

event_row(searching(Vocabulary, Moves, freedom(Order, Flows)), ["searching", Rows, Moves, OrderText, Flows]) :-
    atom_string(Order, OrderText),
    findall([Kind, Texts],
            ( member(Key, [paths, commands, options, remotes, branches, tags, tools]),
              atom_string(Key, Kind),
              findall(Text, ( member(Value, Vocabulary.Key), value_words(Value, Text) ), Texts)
            ),
            Rows).
event_row(progress(Length, Tried), ["progress", Length, Tried]).
event_row(done(none(Tried)), ["none", null, Tried, null]).
event_row(done(timeout(Length, Tried)), ["timeout", Length, Tried, null]).
event_row(done(found(Plan, Tried)), ["found", Length, Tried, Text]) :-
    ( Plan = plan_graph(steps(Steps), _) -> Clauses = [Plan] ; Steps = Plan, Clauses = Plan ),
    length(Steps, Length),
    with_output_to(string(Text), forall(member(Clause, Clauses), write_term(Clause, [quoted(true), ignore_ops(true), fullstop(true), nl(true)]))).

value_words(Value, Text) :-
    ( is_list(Value) -> atomic_list_concat(Value, ' ', Words) ; Words = Value ),
    format(string(Text), '~w', [Words]).
