:- module(planlog_descriptions, [description/3]).
:- encoding(utf8).

/** <module> The language as data, for schemas, grammars and prompts

A description holds only the ops that some capabilities grant, and the shapes that those ops use.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../authority/capabilities').
:- use_module(examples).
:- use_module(leaves, [checked_text/3]).
:- use_module(objects, [as_data/2]).
:- use_module('../ops').
:- use_module(shapes).

%!  description(+Grants:list(list(string)), -Ops:list, -Shapes:list) is det.
%
%   An op is op(Name, Example, JsonArgs), and its name is the shape of its arguments. A shape is
%   shape(Name, Kind, Parts, Shorthand, Aliases, Templates, Advice), where a template is a node(Kind, Name, Parts).

description(Grants, Ops, Described) :-
    findall(Op, usable(Op, Grants), Usable),
    maplist(described_op(Grants), Usable, Ops),
    reached(Usable, [], Shapes),
    findall(Each, ( member(Shape, Shapes), described_shape(Shape, Grants, Each) ), Described).

described_op(Grants, Op, op(Name, Example, JsonArgs)) :-
    atom_string(Op, Name),
    granted_example(Op, Grants, Example),
    op_example(Op, _, Json),
    atom_string(Json, JsonArgs).

usable(Op, Grants) :-
    op_route(Op/_, Route),
    (   Route == host_tool
    ->  ( Grants == [] -> true ; once(host_tool(Grants, _)) )
    ;   op_granted(Op, Grants, _)
    ).

op_granted(Op, Grants, Capability) :-
    op_arity(Op, _),
    atom_string(Op, Name),
    needs_capability(op(Name), Capability),
    granted(Capability, Grants).

host_tool([Grant|Grants], Name) :-
    member(Written, Grant),
    checked_text(capability, Written, ok(Capability)),
    sub_string(Capability, 5, _, 1, Name),
    checked_text(tool_name, Name, ok(_)),
    granted(Name, Grants).

reached([], _, []).
reached([Shape|Shapes], Seen, Reached) :-
    (   memberchk(Shape, Seen)
    ->  reached(Shapes, Seen, Reached)
    ;   shape(Shape, Definition),
        findall(Part, part(Definition, Part), Parts),
        append(Shapes, Parts, Next),
        Reached = [Shape|More],
        reached(Next, [Shape|Seen], More)
    ).

part(object(Required, Optional), Shape) :- ( member(_:Shape, Required) ; member(_:Shape, Optional) ).
part(choice(Shapes), Shape) :- member(Shape, Shapes).
part(tuple(Shapes), Shape) :- member(Shape, Shapes).
part(list(Shape, _), Shape).
part(set(Shape), Shape).
part(mapping(Shape), Shape).

described_shape(Shape, Grants, shape(Name, Kind, Parts, Shorthand, Aliases, Templates, Advice)) :-
    shape(Shape, Written),
    narrowed(Written, Grants, Definition),
    Definition =.. [Functor|Arguments],
    as_data([Shape, Functor|Arguments], [Name, Kind|Plain]),
    ( Definition = text(Rule) -> text_pattern(Rule, Pattern), append(Plain, [Pattern], Parts) ; Parts = Plain ),
    ( shorthand(Shape, Shorthand) -> true ; Shorthand = null ),
    findall(Alias-Key, key_alias(Shape, Alias, Key), Aliases),
    findall(Tree, ( template(Shape, Template), template_tree(Template, Tree) ), Templates),
    ( advice(Shape, Advice) -> true ; Advice = null ).

narrowed(text(tool_name), Grants, words(Names)) :-
    Grants \== [],
    !,
    findall(Name, host_tool(Grants, Name), Found),
    sort(Found, Names).
narrowed(text(capability), Grants, capabilities(Names)) :-
    Grants \== [],
    !,
    findall(Name, grantable(Grants, Name), Found),
    sort(Found, Names).
narrowed(Definition, _, Definition).

grantable(Grants, Name) :- host_tool(Grants, Name).
grantable(Grants, Name) :- op_granted(Op, Grants, Capability), ( Name = Capability ; atom_string(Op, Name) ).

% What checked_text/3 accepts, as far as a regular expression without look-around can say it.
text_pattern(any,        null).
text_pattern(filled,     null).
text_pattern(argument,   "[^\\x00]*").
text_pattern(name,       "[^\\x00]+").
text_pattern(path,       "[^\\x00]+").
text_pattern(git_name,   "[^\\x00 \\t\\n\\r:?*\\[\\\\+\\-][^\\x00 \\t\\n\\r:?*\\[\\\\]*").
text_pattern(host,       "([A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*|\\[[0-9A-Fa-f:.]+\\])(:[1-9][0-9]{0,4})?").
text_pattern(tool_name,  "[^\\x00 \\t\\n\\r@,()]+").
text_pattern(capability, "(tool\\([^\\x00 \\t\\n\\r@,()]+\\)|[^\\x00 \\t\\n\\r@,()]+)").

% The usual examples of these two name capabilities, which may not be among those granted.
granted_example(tool, Grants, Text) :-
    host_tool(Grants, Name),
    !,
    format(string(Text), 'tool(~q, "its target", [any, data])', [Name]).
granted_example(delegate, Grants, Text) :-
    \+ granted("read", Grants),
    grantable(Grants, Name),
    !,
    format(string(Text), 'delegate("What is to be done", [tool(~q)])', [Name]).
granted_example(Op, _, Text) :-
    example(Op, term, Written),
    atom_string(Written, Text).

template_tree(Key, node("key", Key, [])) :- string(Key), !.
template_tree(each(Key), node("each", Key, [])) :- !.
template_tree(dict(Tag), node("dict", Name, [])) :- !, atom_string(Tag, Name).
template_tree(optional(Term), node("optional", Name, Parts)) :- !, template_tree(Term, node("call", Name, Parts)).
template_tree(either(Title, Terms), node("either", Name, Parts)) :-
    !,
    atom_string(Title, Name),
    maplist(template_tree, Terms, Parts).
template_tree(Terms, node("list", "", Parts)) :- is_list(Terms), !, maplist(template_tree, Terms, Parts).
template_tree(Word, node("word", Name, [])) :- atom(Word), !, atom_string(Word, Name).
template_tree(Term, node("call", Name, Parts)) :-
    Term =.. [Functor|Terms],
    atom_string(Functor, Name),
    maplist(template_tree, Terms, Parts).
