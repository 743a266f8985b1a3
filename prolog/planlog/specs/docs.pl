:- module(planlog_docs, [false_claims/4]).
:- encoding(utf8).

/** <module> Hold a design doc's claims against the knowledge base

A claim is data: form/2 reads it and holds/2 looks it up, and it is never called. Its words arrive as strings, an op as
"edit/2". One of the host's own tools is read as host(Name), and is routed as tool/3 is.
*/

:- use_module(library(apply), [maplist/3, maplist/4]).
:- use_module(library(lists), [append/3, member/2, nth0/3, subtract/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../ops', [direct_tool/1, expert_owned/2, op_arity/2, op_route/2]).
:- use_module('../language/phrases').
:- use_module(claims).

%   form(Claim, Example): the claims that a doc can make, with the type of each argument.

form(plan_native(ops),       "plan_native([sync_remote/1, run/1, index/1, delete/1])").
form(plan_native(op),        "plan_native(run/1)").
form(expert_owned(op, word), "expert_owned(edit/2, write)").
form(expert_ops(word, ops),  "expert_ops(write, [edit/2, create/2])").
form(host_tool(tool_or_op),  "host_tool(tool/3)").
form(host_tools(words),      "host_tools([publish, notify])").
form(direct_tool(op),        "direct_tool(read/1)").
form(no_direct_tool(op),     "no_direct_tool(run/1)").
form(direct_tools(ops),      "direct_tools([read/1, edit/2])").
form(effect_class(op, word), "effect_class(index/1, external_effect)").
form(capability(op, tool),   "capability(delegate/2, tool(spawn_agent))").
form(boundary(words),        "boundary([schema, capability, authority, admission, dispatch, observe])").
form(not(claim),             "not(plan_native(edit/2))").

%!  false_claims(+Claims:list, +Tools, +Most:integer, -Faults:list) is det.
%
%   Faults has Index-worded(Kind, Message, Hint) for the first claims that are malformed or false. Tools has the names of
%   the host's tools, or is `null` if they are not given.

false_claims(Claims, Tools, Most, Faults) :-
    findall(Index-worded(Kind, Message, Hint),
            limit(Most, ( nth0(Index, Claims, Claim),
                          catch(false_claim(Claim, Tools, Kind, Message, Hint), malformed(Kind, Message, Hint), true)
                        )),
            Faults).

false_claim(Written, Tools, Kind, Message, Hint) :-
    reading(claim, Tools, Written, Claim),
    \+ holds(Claim, Tools),
    once(truth(Claim, Tools, Format, Arguments)),
    Kind = "false_claim",
    format(string(Message), Format, Arguments),
    Hint = "Mend the doc, or the knowledge base if the doc is right. `planlog route` shows the table.".

%   reading(+Type, +Tools, +Written, -Value): fails on the wrong type, and throws malformed/3 where it can say more.

reading(claim, Tools, Written, Claim) :-
    ( compound(Written) -> compound_name_arguments(Written, Name, Arguments) ; Name = Written, Arguments = [] ),
    (   form(Form, _),
        Form =.. [Name|Types],
        maplist(argument(Tools), Types, Arguments, Values)
    ->  Claim =.. [Name|Values],
        ( Claim = host_tools(_), Tools == null -> needs_tools ; true )
    ;   findall(Example, ( form(Form, Example), functor(Form, Name, _) ), [First|More])
    ->  atomic_list_concat([First|More], ' or ', Examples),
        format(string(Hint), "Write it like ~w.", [Examples]),
        malformed("invalid_structure", "These are not the arguments of ~w.", [Name], Hint)
    ;   setof(Known, Form^Example^Arity^( form(Form, Example), functor(Form, Known, Arity) ), Names),
        suggestion(Name, Names, "The claims are", Hint),
        described(Written, Found),
        malformed("invalid_structure", "There is no claim ~w.", [Found], Hint)
    ).
reading(word, _, Text, Word) :- string(Text), atom_string(Word, Text).
reading(tool, Tools, tool(Text), tool(Word)) :- reading(word, Tools, Text, Word).
reading(words, Tools, Texts, Words) :- maplist(reading(word, Tools), Texts, Words).
reading(ops, Tools, Texts, Ops) :- maplist(reading(op, Tools), Texts, Ops).
reading(tool_or_op, Tools, Text, Op) :-
    reading(word, Tools, Text, Name),
    (   ( sub_atom(Name, _, _, _, /) ; op_arity(Name, _) )
    ->  reading(op, Tools, Text, Op)
    ;   Tools == null -> needs_tools
    ;   Op = host(Name)
    ).
reading(op, Tools, Text, Op) :-
    reading(word, Tools, Text, Name),
    (   op_route(Op, _), op_text(Op, Text)
    ->  true
    ;   has_tool(Tools, Name)
    ->  Op = host(Name)
    ;   findall(Known, ( op_route(Other, _), op_text(Other, Known) ; member(Known, Tools) ), Ops),
        suggestion(Text, Ops, "The ops are", Hint),
        shown(Text, Shown),
        malformed("unknown_op", "There is no op ~w.", [Shown], Hint)
    ).

argument(Tools, Type, Written, Value) :-
    reading(Type, Tools, Written, Value).

needs_tools :-
    malformed("unknown_tool", "This claim speaks of a host's tools, and none are given.", [],
              "Name them with --tools MODULE:NAME, or in pytest with --planlog-tools.").

malformed(Kind, Format, Arguments, Hint) :-
    format(string(Message), Format, Arguments),
    throw(malformed(Kind, Message, Hint)).

has_tool(Tools, Name) :-
    atom_string(Name, Text),
    is_list(Tools),
    memberchk(Text, Tools).

op_text(Name/Arity, Text) :- atomics_to_string([Name, /, Arity], Text).
op_text(host(Name), Text) :- shown(Name, Text).

routed(host(_), Op) :- !, host_tool(Op).
routed(Op, Op).

holds(not(Claim), Tools) :- \+ holds(Claim, Tools).
holds(plan_native(Ops), _) :- plan_native(Ops).
holds(expert_owned(Op, Expert), _) :- expert_owned(Op, Expert).
holds(expert_ops(Expert, Ops), _) :- expert_ops(Expert, Ops).
holds(host_tool(Op), Tools) :- ( Op = host(Name) -> has_tool(Tools, Name) ; host_tool(Op) ).
holds(host_tools(Names), Tools) :- maplist(atom_string, Names, Texts), msort(Texts, Sorted), msort(Tools, Sorted).
holds(direct_tool(Op), _) :- routed(Op, Routed), direct_tool(Routed).
holds(no_direct_tool(Op), _) :- routed(Op, Routed), no_direct_tool(Routed).
holds(direct_tools(Ops), _) :- direct_tools(Ops).
holds(effect_class(Op, Class), _) :- routed(Op, Routed), effect_class(Routed, Class).
holds(capability(Op, Capability), _) :- ( Op = host(Name) -> Capability = tool(Name) ; capability(Op, Capability) ).
holds(boundary(Stages), _) :- boundary(Stages).

%   truth(+FalseClaim, +Tools, -Format, -Arguments): what the knowledge base says instead.

truth(not(_), _, "The claim inside not(...) is true.", []).
truth(expert_ops(Expert, _), _, "No op belongs to an expert named ~w.", [Shown]) :-
    \+ expert_ops(Expert, _),
    shown(Expert, Shown).
truth(host_tool(host(Name)), _, "The host has no tool named ~w.", [Shown]) :-
    shown(Name, Shown).
truth(Claim, Tools, "The doc's ~w differ from the ~w's. ~w", [Subject, Owner, Differences]) :-
    set_claim(Claim, Tools, Subject, Claimed, Actual),
    ( Claim = host_tools(_) -> Owner = host ; Owner = 'knowledge base' ),
    findall(Sentence, difference(Claimed, Actual, Sentence), Sentences),
    atomic_list_concat(Sentences, ' ', Differences).
truth(Claim, _, "~w ~w.", [Text, Words]) :-
    member(Claim, [plan_native(Op), expert_owned(Op, _), host_tool(Op)]),
    op_text(Op, Text),
    routed(Op, Routed),
    op_route(Routed, Route),
    route_words(Route, Words).
truth(direct_tool(Op), _, "~w is not a direct tool.", [Text]) :- op_text(Op, Text).
truth(no_direct_tool(Op), _, "~w is a direct tool.", [Text]) :- op_text(Op, Text).
truth(effect_class(Op, _), Tools, "The effect class of ~w is ~w.", [Text, Class]) :-
    op_text(Op, Text),
    holds(effect_class(Op, Class), Tools).
truth(capability(Op, _), Tools, "The capability of ~w is ~q.", [Text, Capability]) :-
    op_text(Op, Text),
    holds(capability(Op, Capability), Tools).
truth(boundary(_), _, "The boundary's stages are, in order: ~w.", [Listed]) :-
    boundary(Stages),
    atomic_list_concat(Stages, ', ', Listed).

set_claim(plan_native(Claimed), _, "plan-native ops", Claimed, Actual) :-
    is_list(Claimed),
    findall(Op, plan_native(Op), Actual).
set_claim(direct_tools(Claimed), _, "direct tools", Claimed, Actual) :-
    direct_tools(Actual).
set_claim(expert_ops(Expert, Claimed), _, Subject, Claimed, Actual) :-
    expert_ops(Expert, Actual),
    format(string(Subject), "ops of the ~w expert", [Expert]).
set_claim(host_tools(Names), Tools, "tools", Claimed, Actual) :-
    findall(host(Name), member(Name, Names), Claimed),
    findall(host(Name), ( member(Text, Tools), atom_string(Name, Text) ), Actual).

difference(Claimed, Actual, Sentence) :-
    sort(Claimed, Distinct),
    msort(Claimed, Sorted),
    (   Label = "Missing from the doc", subtract(Actual, Distinct, Ops)
    ;   Label = "Extra in the doc", subtract(Distinct, Actual, Ops)
    ;   Label = "Listed twice", findall(Op, append(_, [Op, Op|_], Sorted), Repeats), sort(Repeats, Ops)
    ),
    Ops \== [],
    maplist(op_text, Ops, Texts),
    atomic_list_concat(Texts, ', ', Listed),
    format(string(Sentence), "~w: ~w.", [Label, Listed]).

route_words(expert(Expert), Words) :- format(string(Words), "belongs to the ~w expert", [Expert]).
route_words(plan_native, "is plan-native, so no expert owns it").
route_words(host_tool, "calls a host's tool, so no expert owns it").
